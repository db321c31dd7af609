"""Recent attempts to sign in, each under the digests of its name and its address."""

import hashlib
import time
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from indexer.catalog.sql import delete_unlocked
from indexer.catalog.tables import login_attempts
from indexer.names import name_key

_subject = login_attempts.c.subject


class Limits(NamedTuple):
    pair: int
    address: int
    name: int


def admit(
    connection: Connection, name: str, address: str, limits: Limits, window: timedelta
) -> bool:
    """Count an attempt, unless it is one too many.

    It is written first and counted then, so parallel attempts see each other without a lock.
    """
    now = time.time()
    delete_unlocked(connection, login_attempts, login_attempts.c.at < now - window.total_seconds())
    attempt = login_attempts.insert().values(subject=_pair(name, address), at=now)
    id = connection.execute(attempt.returning(login_attempts.c.id)).scalar_one()
    kinds = [_subject == _pair(name, address), _subject.endswith(_digest(address)), _at(name)]
    made = connection.execute(select(*map(func.count().filter, kinds))).one()
    if all(count <= limit for count, limit in zip(made, limits, strict=True)):
        return True
    connection.execute(login_attempts.delete().filter_by(id=id))
    return False


def forgive(connection: Connection, name: str, address: str | None = None) -> None:
    """The attempts at this name: from one address, or from all."""
    theirs = _at(name) if address is None else _subject == _pair(name, address)
    delete_unlocked(connection, login_attempts, theirs)


def _at(name: str) -> ColumnElement[bool]:
    return _subject.startswith(_digest(name_key(name)))


def _pair(name: str, address: str) -> str:
    return _digest(name_key(name)) + _digest(address)


def _digest(text: str) -> str:
    # People type their password into the name's field.
    return hashlib.sha256(ascii(text).encode()).hexdigest()
