"""Browsers' sessions and programs' tokens, each known by the digest of its secret."""

import hashlib
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from sqlalchemy import Connection, bindparam, select

from indexer.catalog.sql import AnyRow
from indexer.catalog.tables import service_tokens, tokens, users
from indexer.catalog.users import User

Kind = Literal["session", "api"]

# Built once, since every request runs it.
_holder = (
    select(users.c.name, users.c.admin)
    .join(tokens)
    .where(tokens.c.digest == bindparam("digest"), tokens.c.kind == bindparam("kind"))
    .where(tokens.c.expires.is_(None) | (tokens.c.expires > bindparam("now")))
)


@dataclass(frozen=True)
class Token:
    id: int
    label: str
    created: datetime
    # Known only at the moment of issue.
    secret: str | None = None


def add(
    connection: Connection, name: str, kind: Kind, label: str, secret: str, life: timedelta | None
) -> Token:
    now = time.time()
    connection.execute(tokens.delete().where(tokens.c.expires < now))
    expires = now + life.total_seconds() if life else None
    added = tokens.insert().values(
        user_name=name, kind=kind, label=label, digest=_digest(secret), created=now, expires=expires
    )
    id = connection.execute(added.returning(tokens.c.id)).scalar_one()
    return Token(id, label, datetime.fromtimestamp(now, UTC), secret)


def holder(connection: Connection, secret: str, kind: Kind) -> User | None:
    wanted = {"digest": _digest(secret), "kind": kind, "now": time.time()}
    row = connection.execute(_holder, wanted).first()
    return User(*row) if row else None


def list_for_api(connection: Connection, name: str) -> list[Token]:
    query = select(tokens).filter_by(user_name=name, kind="api").order_by(tokens.c.id)
    return list(map(_token, connection.execute(query)))


def revoke_for_api(connection: Connection, name: str, id: int) -> bool:
    """Whether the user had it."""
    theirs = tokens.delete().filter_by(user_name=name, kind="api", id=id)
    return connection.execute(theirs).rowcount > 0


def end_session(connection: Connection, secret: str) -> None:
    connection.execute(tokens.delete().filter_by(digest=_digest(secret)))


def end_sessions_of(connection: Connection, name: str) -> None:
    connection.execute(tokens.delete().filter_by(user_name=name, kind="session"))


def add_for_service(connection: Connection, label: str, secret: str) -> Token:
    added = service_tokens.insert().values(label=label, digest=_digest(secret), created=time.time())
    return _token(connection.execute(added.returning(service_tokens)).one(), secret)


def is_of_service(connection: Connection, secret: str) -> bool:
    known = select(service_tokens.c.id).filter_by(digest=_digest(secret))
    return connection.scalar(known) is not None


def list_for_services(connection: Connection) -> list[Token]:
    return list(map(_token, connection.execute(select(service_tokens).order_by("id"))))


def revoke_for_service(connection: Connection, id: int) -> bool:
    return connection.execute(service_tokens.delete().filter_by(id=id)).rowcount > 0


def _token(row: AnyRow, secret: str | None = None) -> Token:
    return Token(row.id, row.label, datetime.fromtimestamp(row.created, UTC), secret)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
