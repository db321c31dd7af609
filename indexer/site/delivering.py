"""Brings each change in the feed to a receiver, at least once and in its latest form."""

import time
from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from indexer.catalog import changes, deliveries
from indexer.catalog.changes import Change
from indexer.catalog.database import Catalog
from indexer.catalog.deliveries import Position
from indexer.catalog.failures import printable
from indexer.errors import Unavailable

HOLD_SECONDS = 30.0
_CHANGES_AT_ONCE = 1000
_TURN_SECONDS = 0.5


class Sent(NamedTuple):
    """Items in neither list are due again at once."""

    done: Collection[str] = ()
    postponed: Collection[str] = ()
    error: str | None = None


class Receiver(Protocol):
    name: str
    at_once: int

    def place(self) -> str:
        """When it differs from the last time, the receiver gets every item again."""

    def ping(self) -> None:
        """Raises Unavailable for what can be found wrong without sending anything."""

    def wants(self, change: Change) -> bool: ...

    def send(self, ids: Sequence[str]) -> Sent:
        """It has to end well within HOLD_SECONDS."""


def deliver(catalog: Catalog, receiver: Receiver) -> bool:
    """One step. Says whether anything was due. Raises Unavailable if none of it went."""
    name, place, error = receiver.name, None, None
    try:
        place = receiver.place()
    except Unavailable as failure:
        error = str(failure)
    with catalog.following() as (connection, mark):
        last = deliveries.position(connection, name)
        news, _ = changes.page(connection, mark, last.cursor, 1)
        if not (news or place not in (None, last.place) or deliveries.due(connection, name, 1)):
            return False
    with catalog.bookkeeping() as connection:
        held = deliveries.hold(connection, name, HOLD_SECONDS)
    if not held:
        time.sleep(_TURN_SECONDS)
        return True
    holder, last = held
    sent = Sent(error=error)
    try:
        start = last if place in (None, last.place) else Position(place or "")
        ids = _take_up(catalog, receiver, holder, start)
        if ids and not error:
            sent = receiver.send(ids)
    except Unavailable as failure:
        sent = Sent(error=str(failure))
    finally:
        with catalog.writing([]) as connection:
            cause = sent.error and printable(sent.error)
            deliveries.release(connection, name, holder, sent.done, sent.postponed, cause)
    if sent.error and not sent.done:
        raise Unavailable(sent.error)
    return True


def _take_up(catalog: Catalog, receiver: Receiver, holder: str, start: Position) -> Sequence[str]:
    """Turn the next changes into deliveries, and return the deliveries that are due."""
    with catalog.following() as (connection, mark):
        news, cursor = changes.page(connection, mark, start.cursor, _CHANGES_AT_ONCE)
    with catalog.writing([]) as connection:
        wanted = [each.id for each in news if receiver.wants(each)]
        deliveries.advance(connection, receiver.name, holder, start._replace(cursor=cursor), wanted)
        return deliveries.due(connection, receiver.name, receiver.at_once)
