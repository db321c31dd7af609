"""The answers to uploads that came with a key, so that sending one again changes nothing."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from indexer.catalog.clock import Now
from indexer.catalog.sql import delete_unlocked
from indexer.catalog.tables import receipts
from indexer.errors import Refused

KEPT_SECONDS = 7 * 24 * 3600


class Attempt(NamedTuple):
    key: str  # chosen by the sender
    fingerprint: str  # of all that was sent with it


def find(connection: Connection, owner: str, attempt: Attempt) -> Any:
    """The answer that it got before, or None."""
    row = connection.execute(select(receipts).filter_by(owner=owner, key=attempt.key)).first()
    if row and row.fingerprint != attempt.fingerprint:
        raise Refused("This Idempotency-Key was used for another upload. Give each its own.")
    return row.answer if row else None


def keep(connection: Connection, owner: str, attempt: Attempt, answer: Any) -> None:
    values = {**attempt._asdict(), "owner": owner, "answer": answer, "made": Now()}
    connection.execute(receipts.insert().values(values))


def expire(connection: Connection) -> None:
    delete_unlocked(connection, receipts, receipts.c.made < Now() - KEPT_SECONDS)
