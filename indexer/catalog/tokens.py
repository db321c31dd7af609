"""Browsers' sessions and programs' tokens, each known by the digest of its secret."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from sqlalchemy import Connection, select

from indexer.catalog.tables import tokens, users
from indexer.catalog.users import User

Kind = Literal["session", "api"]


@dataclass(frozen=True)
class Token:
    id: int
    label: str
    created: datetime
    # Known only at the moment of issue.
    secret: str | None = None


def add(
    connection: Connection, name: str, kind: Kind, label: str, digest: str, life: timedelta | None
) -> Token:
    now = time.time()
    connection.execute(tokens.delete().where(tokens.c.expires < now))
    expires = now + life.total_seconds() if life else None
    added = tokens.insert().values(
        user_name=name, kind=kind, label=label, digest=digest, created=now, expires=expires
    )
    id = connection.execute(added.returning(tokens.c.id)).scalar_one()
    return Token(id, label, datetime.fromtimestamp(now, UTC))


def holder(connection: Connection, digest: str, kind: Kind) -> User | None:
    current = tokens.c.expires.is_(None) | (tokens.c.expires > time.time())
    query = select(users.c.name, users.c.admin).join(tokens)
    query = query.where(tokens.c.digest == digest, tokens.c.kind == kind, current)
    row = connection.execute(query).first()
    return User(*row) if row else None


def list_for_api(connection: Connection, name: str) -> list[Token]:
    query = select(tokens).filter_by(user_name=name, kind="api").order_by(tokens.c.id)
    rows = connection.execute(query)
    return [Token(row.id, row.label, datetime.fromtimestamp(row.created, UTC)) for row in rows]


def revoke_for_api(connection: Connection, name: str, id: int) -> bool:
    """Whether the user had it."""
    theirs = tokens.delete().filter_by(user_name=name, kind="api", id=id)
    return connection.execute(theirs).rowcount > 0


def end_session(connection: Connection, digest: str) -> None:
    connection.execute(tokens.delete().filter_by(digest=digest))


def end_sessions_of(connection: Connection, name: str) -> None:
    connection.execute(tokens.delete().filter_by(user_name=name, kind="session"))
