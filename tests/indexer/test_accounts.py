import time

import pytest
from sqlalchemy import select

from indexer import accounts as module
from indexer.accounts import Accounts, TooManyAttempts, User
from indexer.catalog import tables
from indexer.errors import Forbidden, NotFound, Refused

PASSWORD = "correct horse"


@pytest.fixture
def accounts(library):
    accounts = Accounts(library)
    accounts.add("ana", PASSWORD)
    return accounts


@pytest.fixture
def later(monkeypatch):
    now = time.time
    return lambda span: monkeypatch.setattr(time, "time", lambda: now() + span.total_seconds() + 1)


def test_only_the_first_user_is_an_administrator_unasked(accounts):
    accounts.add("ben", PASSWORD)
    assert accounts.users() == [User("ana", True), User("ben", False)]
    with pytest.raises(Refused, match="only administrator"):
        accounts.remove("ana")
    with pytest.raises(Forbidden):
        accounts.add("eve", PASSWORD, first=True)


@pytest.mark.parametrize(
    ("name", "password"),
    [("ANA", PASSWORD), (" ", PASSWORD), ("a/b", PASSWORD), ("a\nb", PASSWORD), ("ben", "short")],
)
def test_a_bad_name_or_password_is_refused(accounts, name, password):
    with pytest.raises(Refused):
        accounts.add(name, password)


def test_a_name_is_known_however_a_keyboard_types_it(accounts):
    accounts.add("Zo\u00eb  Li", "caf\u00e9 au lait")
    found = accounts.authenticate("zoe\u0308 li ", "cafe\u0301 au lait", "")
    assert found == User("Zo\u00eb Li", False)


def test_the_catalog_holds_no_password_or_token(accounts, library):
    secret = accounts.issue("ana", "api").secret
    accounts.authenticate(PASSWORD, "typed in the wrong field", "")
    with library.catalog.reading() as connection:
        kept = [tables.users, tables.tokens, tables.login_attempts]
        stored = repr([connection.execute(select(table)).all() for table in kept])
    assert PASSWORD not in stored
    assert secret not in stored


def test_guessing_stops_one_address_for_a_while(accounts, later):
    for _ in range(module.ATTEMPTS_PER_PAIR):
        assert accounts.authenticate("ana", "a wrong guess", "192.0.2.1") is None
    with pytest.raises(TooManyAttempts):
        accounts.authenticate("Ana", PASSWORD, "192.0.2.1")
    assert accounts.authenticate("ana", PASSWORD, "192.0.2.2")
    later(module.ATTEMPT_WINDOW)
    assert accounts.authenticate("ana", PASSWORD, "192.0.2.1")


def test_a_session_expires_and_a_token_lasts_until_it_is_revoked(accounts, later):
    session, token = accounts.issue("ana", "session"), accounts.issue("ana", "api")
    assert accounts.holder(session.secret, "session")
    assert accounts.holder(session.secret, "api") is None
    later(module.SESSION_LIFE)
    assert accounts.holder(session.secret, "session") is None
    assert accounts.holder(token.secret, "api")
    accounts.revoke("ana", token.id)
    assert accounts.holder(token.secret, "api") is None
    with pytest.raises(NotFound):
        accounts.revoke("ana", token.id)


def test_a_removed_users_tokens_do_not_return_with_their_name(accounts):
    accounts.add("ben", PASSWORD)
    secret = accounts.issue("ben", "api").secret
    accounts.remove("ben")
    accounts.add("ben", PASSWORD)
    assert accounts.holder(secret, "api") is None


def test_a_new_password_lifts_the_lockout(accounts):
    for _ in range(module.ATTEMPTS_PER_PAIR):
        accounts.authenticate("Ana", "a wrong guess", "192.0.2.1")
    accounts.set_password("ana", "another horse")
    assert accounts.authenticate("ana", "another horse", "192.0.2.1")
