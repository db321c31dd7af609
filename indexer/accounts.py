"""Users, their passwords and tokens, and the limit on guessing passwords."""

import secrets
import unicodedata
from datetime import timedelta
from functools import cache

from werkzeug.security import check_password_hash, generate_password_hash

from indexer.catalog import Connection, consent, facts, logins, merging, owners, tokens, users
from indexer.catalog.tokens import Kind, Token
from indexer.catalog.users import User
from indexer.catalog.words import REFERENCE_PREFIX
from indexer.errors import Forbidden, NotFound, Refused
from indexer.library import Library
from indexer.names import name_key, owner_name

__all__ = ["Accounts", "Token", "TooManyAttempts", "User"]

MAX_NAME = 64
MIN_PASSWORD, MAX_PASSWORD = 8, 1024
SESSION_LIFE = timedelta(days=30)
ATTEMPT_WINDOW = timedelta(minutes=15)
# The limit for a name is the loosest, so that one address cannot lock its owner out.
ATTEMPTS_PER_PAIR, ATTEMPTS_PER_ADDRESS, ATTEMPTS_PER_NAME = 5, 20, 50
# Locked like an owner, so that changes to the list of accounts take turns.
_ACCOUNTS = "/accounts"


class TooManyAttempts(Refused):
    """Passwords are not being checked for this name or address at the moment."""


class Accounts:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._catalog = library.catalog

    def exist(self) -> bool:
        with self._catalog.reading() as db:
            return users.exist(db)

    def users(self) -> list[User]:
        with self._catalog.reading() as db:
            return users.list_all(db)

    def add(
        self,
        name: str,
        password: str,
        *,
        admin: bool = False,
        first: bool = False,
        may_own_photos: bool = True,
    ) -> User:
        """The first user is an administrator, and takes over the photos that have no owner.

        With `first`, any other user is refused, so that two set-ups cannot both succeed.
        """
        name, password_hash = _valid_name(name), _hash(password)
        with self._catalog.reading() as db:
            # The first account takes over whatever has no owner.
            concerned = [name, _ACCOUNTS] if facts.get(db, "had_users") else None
        with self._catalog.writing(concerned) as db:
            taken = users.exist(db)
            if first and taken:
                raise Forbidden("The first account has been made already.")
            if users.spelling(db, name):
                raise Refused(f"There is a user named {name} already.")
            if not may_own_photos and owners.has_photos(db, name):
                raise Refused(f"{name} owns photos, so only `tagrank user add` can make this user.")
            user = User(name, admin or not taken)
            users.add(db, user, password_hash)
            adopted = owners.respell(db, name) + merging.adopt_unowned(db, name)
        if adopted:
            self._library.index.show_now(adopted)
        return user

    def remove(self, name: str) -> None:
        """Their photos stay in the library, under their name, and are no longer shared."""
        with self._catalog.writing([name, _ACCOUNTS]) as db:
            name = _require(db, name)
            others = [user.admin for user in users.list_all(db) if user.name != name]
            if others and not any(others):
                raise Refused(f"{name} is the only administrator. Add another one first.")
            users.remove(db, name)
            withheld = consent.withhold_all(db, name)
        if withheld:
            self._library.index.show_now(withheld)

    def unshare(self, owner: str) -> int:
        """End all of an owner's sharing, with or without an account. Returns how many photos."""
        with self._catalog.writing([owner]) as db:
            withheld = consent.withhold_all(db, _require_owner(db, owner))
        self._library.index.show_now(withheld)
        return len(withheld)

    def adopt(self, name: str, owner: str) -> int:
        """Give a user the photos of an owner who has no account. Returns how many are listed."""
        with self._catalog.writing([name, owner, _ACCOUNTS]) as db:
            name, owner = _require(db, name), _require_owner(db, owner)
            if users.spelling(db, owner):
                raise Refused(f"{owner} has an account. Remove it first.")
            adopted = merging.hand_over(db, owner, name)
        self._library.index.show_now(adopted)
        return len(adopted)

    def owners_without_account(self, most: int = 10) -> dict[str, int]:
        """Those with the most photos, and how many. Until the first account, there are none."""
        with self._catalog.reading() as db:
            return owners.without_account(db, most) if facts.get(db, "had_users") else {}

    def is_default_owner(self, name: str) -> bool:
        """Whether photos that are added without an owner go to this name."""
        with self._catalog.reading() as db:
            return name_key(name) == name_key(facts.get(db, "default_owner"))

    def set_password(self, name: str, password: str) -> None:
        """Also signs the user out of every browser, and lifts a lockout."""
        password_hash = _hash(password)
        with self._catalog.writing([_ACCOUNTS]) as db:
            name = _require(db, name)
            users.set_password_hash(db, name, password_hash)
            tokens.end_sessions_of(db, name)
            logins.forgive(db, name)

    def authenticate(self, name: str, password: str, address: str) -> User | None:
        # An attempt counts before the slow check, or parallel guesses would all slip through.
        self._count_attempt(name, address)
        with self._catalog.reading() as db:
            user, password_hash = users.with_password_hash(db, name) or (None, None)
        matches = check_password_hash(password_hash or _decoy(), _normal(password))
        if not (user and matches):
            return None
        with self._catalog.bookkeeping() as db:
            logins.forgive(db, name, address)
        return user

    def issue(self, name: str, kind: Kind, label: str = "") -> Token:
        secret = f"tagrank_{secrets.token_urlsafe(32)}"
        life = SESSION_LIFE if kind == "session" else None
        with self._catalog.bookkeeping() as db:
            return tokens.add(db, _require(db, name), kind, label, secret, life)

    def holder(self, secret: str, kind: Kind) -> User | None:
        with self._catalog.reading() as db:
            return tokens.holder(db, secret, kind)

    def tokens(self, name: str) -> list[Token]:
        with self._catalog.reading() as db:
            return tokens.list_for_api(db, _require(db, name))

    def revoke(self, name: str, token_id: int) -> None:
        with self._catalog.bookkeeping() as db:
            if not tokens.revoke_for_api(db, _require(db, name), token_id):
                raise NotFound(f"{name} has no token {token_id}.")

    def end_session(self, secret: str) -> None:
        with self._catalog.bookkeeping() as db:
            tokens.end_session(db, secret)

    def _count_attempt(self, name: str, address: str) -> None:
        limits = logins.Limits(ATTEMPTS_PER_PAIR, ATTEMPTS_PER_ADDRESS, ATTEMPTS_PER_NAME)
        with self._catalog.bookkeeping() as db:
            admitted = logins.admit(db, name, address, limits, ATTEMPT_WINDOW)
        if not admitted:
            minutes = ATTEMPT_WINDOW.total_seconds() / 60
            raise TooManyAttempts(f"Too many wrong passwords. Try again in {minutes:.0f} minutes.")


def _require(db: Connection, name: str) -> str:
    if found := users.spelling(db, name):
        return found
    raise NotFound(f"There is no user named {name}.")


def _require_owner(db: Connection, typed: str) -> str:
    name = owners.spelling(db, owner_name(typed))
    if name.startswith(REFERENCE_PREFIX) or not owners.has_photos(db, name):
        raise NotFound(f"There is no photo whose owner is {name}.")
    return name


def _normal(text: str) -> str:
    """Keyboards differ in how they compose an accented letter."""
    return unicodedata.normalize("NFC", text)


def _valid_name(name: str) -> str:
    name = name.strip()
    # A name is one segment of an address in the API.
    if not name.strip(".") or len(name) > MAX_NAME or not name.isprintable() or "/" in name:
        raise Refused(f"A user's name has 1 to {MAX_NAME} printable characters, and no slash.")
    if name_key(name).startswith(REFERENCE_PREFIX):
        raise Refused(f"A user's name cannot begin with {REFERENCE_PREFIX!r}.")
    return owner_name(name)


def _hash(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise Refused(f"A password has {MIN_PASSWORD} to {MAX_PASSWORD:,} characters.")
    return generate_password_hash(_normal(password))


@cache
def _decoy() -> str:
    """Checked for an unknown name, so that the time taken does not tell who has an account."""
    return _hash(secrets.token_urlsafe())
