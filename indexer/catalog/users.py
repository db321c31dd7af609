"""The accounts."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, select

from indexer.catalog.tables import users
from indexer.names import name_key


@dataclass(frozen=True)
class User:
    name: str
    admin: bool


def exist(connection: Connection) -> bool:
    return connection.scalar(select(users.c.name).limit(1)) is not None


def list_all(connection: Connection) -> list[User]:
    rows = connection.execute(select(users.c.name, users.c.admin).order_by(users.c.name))
    return [User(*row) for row in rows]


def spelling(connection: Connection, name: str) -> str | None:
    """The account's own. Compared here, since what was typed may not be storable."""
    wanted, names = name_key(name), connection.scalars(select(users.c.name))
    return next((each for each in names if name_key(each) == wanted), None)


def with_password_hash(connection: Connection, name: str) -> tuple[User, str] | None:
    row = connection.execute(select(users).filter_by(name=spelling(connection, name))).first()
    return (User(row.name, row.admin), row.password_hash) if row else None


def add(connection: Connection, user: User, password_hash: str) -> None:
    values = {"name": user.name, "admin": user.admin, "password_hash": password_hash}
    connection.execute(users.insert().values(created=time.time(), **values))


def set_password_hash(connection: Connection, name: str, password_hash: str) -> None:
    connection.execute(users.update().filter_by(name=name).values(password_hash=password_hash))


def remove(connection: Connection, name: str) -> None:
    connection.execute(users.delete().filter_by(name=name))
