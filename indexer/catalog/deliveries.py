"""How far the site's index and its webhook have followed the change feed.

One process at a time holds a follower. It turns changes into deliveries, and ends or postpones
those. Whatever it does after it has lost its hold is not stored.
"""

import uuid
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, case, func, select

from indexer.catalog.clock import Now
from indexer.catalog.sql import dialect_insert
from indexer.catalog.tables import deliveries, followers

# A delivery that failed waits for this share of its age, within these bounds.
_PATIENCE, _SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0, 600.0


class Position(NamedTuple):
    place: str = ""
    cursor: str = ""


class Backlog(NamedTuple):
    size: int
    seconds: float | None  # since the oldest, if that is known
    error: str | None


def position(connection: Connection, name: str) -> Position:
    row = connection.execute(select(*followers.c[Position._fields]).filter_by(name=name)).first()
    return Position(*row or ())


def hold(connection: Connection, name: str, seconds: float) -> tuple[str, Position] | None:
    """The holder's token and the position, unless another process holds the follower."""
    first = dialect_insert(connection.dialect.name, followers).on_conflict_do_nothing()
    connection.execute(first, {"name": name, "held_until": 0, **Position()._asdict()})
    # A hold that ends later than a new one would was given before the clock was set back.
    free = ~followers.c.held_until.between(Now(), Now() + (seconds + 1))
    holder = uuid.uuid4().hex
    taking = followers.update().filter_by(name=name).where(free)
    taking = taking.values(holder=holder, held_until=Now() + seconds)
    row = connection.execute(taking.returning(*followers.c[Position._fields])).first()
    return (holder, Position(*row)) if row else None


def advance(
    connection: Connection, name: str, holder: str, reached: Position, ids: Collection[str]
) -> None:
    held = followers.update().filter_by(name=name, holder=holder)
    if connection.execute(held.values(reached._asdict())).rowcount and ids:
        insert = dialect_insert(connection.dialect.name, deliveries).values(since=Now(), due=Now())
        again = insert.on_conflict_do_update(deliveries.primary_key, set_={"due": Now()})
        connection.execute(again, [{"follower": name, "item": id} for id in ids])


def due(connection: Connection, name: str, most: int) -> Sequence[str]:
    theirs = select(deliveries.c.item).filter_by(follower=name).where(deliveries.c.due <= Now())
    return connection.scalars(theirs.order_by(deliveries.c.due).limit(most)).all()


def release(
    connection: Connection,
    name: str,
    holder: str,
    done: Collection[str] = (),
    postponed: Collection[str] = (),
    error: str | None = None,
) -> None:
    held = followers.update().filter_by(name=name, holder=holder)
    if not connection.execute(held.values(holder=None, held_until=0, error=error)).rowcount:
        return
    theirs = deliveries.c.follower == name
    connection.execute(deliveries.delete().where(theirs, deliveries.c.item.in_(done)))
    pause = _SHORTEST_PAUSE + (Now() - deliveries.c.since) * _PATIENCE
    later = Now() + case((pause > _LONGEST_PAUSE, _LONGEST_PAUSE), else_=pause)
    connection.execute(
        deliveries.update().where(theirs, deliveries.c.item.in_(postponed)).values(due=later)
    )


def start_over(connection: Connection, name: str) -> None:
    theirs = followers.update().filter_by(name=name)
    connection.execute(theirs.values(holder=None, held_until=0, **Position()._asdict()))


def backlog(connection: Connection, name: str) -> Backlog:
    owed = select(func.count(), Now() - func.min(deliveries.c.since))
    size, seconds = connection.execute(owed.where(deliveries.c.follower == name)).one()
    error = connection.scalar(select(followers.c.error).filter_by(name=name))
    return Backlog(size, seconds or 0.0, error if size else None)
