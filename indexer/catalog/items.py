"""What a site last said of each of its photos, and how reading the original went."""

import time
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from indexer.catalog.conditions import owned_by
from indexer.catalog.jobs import Owed
from indexer.catalog.sql import as_dict, select_among, upsert
from indexer.catalog.tables import batches, items, photos, rankings


class Item(NamedTuple):
    photo_id: int
    source: str | None = None
    taken: datetime | None = None
    group: str | None = None
    rejected: Sequence[str] = ()  # keys
    signature: str = ""
    pending: bool = True
    read_from: str | None = None
    read_digest: str | None = None
    cause: str | None = None
    tries: int = 0
    retry_at: float | None = None


def load(connection: Connection, photo_ids: Iterable[int]) -> dict[int, Item]:
    rows = select_among(connection, select(*items.c[Item._fields]), items.c.photo_id, photo_ids)
    return {row.photo_id: Item._make(row) for row in rows}


def store(connection: Connection, changed: Iterable[Item]) -> None:
    upsert(connection, items, [each._asdict() for each in changed])


def encoded_from(connection: Connection, digests: Collection[str]) -> dict[int, str]:
    """For each of these digests, a listed item whose features come from those bytes."""
    query = select(func.min(items.c.photo_id), items.c.read_digest).join(photos)
    query = query.where(items.c.read_digest.in_(digests), photos.c.standing == "listed")
    return as_dict(connection.execute(query.group_by(items.c.read_digest)))


def await_ranking(connection: Connection, photo_ids: Collection[int]) -> None:
    """They count as waiting until their batch is ranked again, which then shows in the feed."""
    theirs = rankings.update().where(rankings.c.photo_id.in_(photo_ids))
    connection.execute(theirs.values(inferred=False))


def hide(connection: Connection, photo_ids: Collection[int]) -> None:
    theirs = photos.update().where(photos.c.id.in_(photo_ids), photos.c.standing == "listed")
    connection.execute(theirs.values(standing="unreadable"))


def drop_empty_batches(connection: Connection, ids: Collection[int]) -> None:
    members = select(photos.c.id).where(photos.c.batch_id == batches.c.id).exists()
    connection.execute(batches.delete().where(batches.c.id.in_(ids), ~members))


def due_for_retry(connection: Connection, most: int) -> list[Owed]:
    due = select(*photos.c["id", "owner", "batch_id"]).join(items)
    due = due.where(items.c.retry_at <= time.time()).order_by(items.c.retry_at)
    return [Owed(*row) for row in connection.execute(due.limit(most))]


def end_pause(connection: Connection, owed: Collection[Owed]) -> list[Owed]:
    """Returns those that were paused."""
    ids = [each.subject for each in owed]
    paused = items.update().where(items.c.photo_id.in_(ids), items.c.retry_at.is_not(None))
    ended = set(connection.scalars(paused.values(retry_at=None).returning(items.c.photo_id)))
    return [each for each in owed if each.subject in ended]


def count_unread(connection: Connection, viewer: str | None) -> int:
    """Those that are not yet listed, because their original is yet to be read."""
    query = select(func.count()).join_from(items, photos).where(items.c.pending)
    query = query.where(photos.c.standing == "unreadable", owned_by(viewer, photos.c.owner))
    return connection.scalar(query) or 0


def paused(connection: Connection) -> tuple[int, str | None]:
    """How many wait for another try at their source, and one of the causes."""
    query = select(func.count(), func.min(items.c.cause))
    count, cause = connection.execute(query.where(items.c.retry_at.is_not(None))).one()
    return count, cause
