"""The photos and batches that one viewer may see."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection, func, literal, select, tuple_

from indexer.catalog.conditions import (
    LISTED,
    SHARED,
    batch_seen_by,
    owned_by,
    photo_seen_by,
)
from indexer.catalog.photos import ALL_PHOTOS, StoredPhoto, fetch_photos
from indexer.catalog.sql import AnySelect, Lookup, select_among
from indexer.catalog.tables import Id, batches, photos

_COVERS = 3


class SeenBatch(NamedTuple):
    id: int
    owner: str
    origin: str
    title: str
    size: int  # of the photos that the viewer sees
    shared_size: int
    covers: list[StoredPhoto]


def load_photos(
    connection: Connection, viewer: str | None, ids: Iterable[int]
) -> dict[int, StoredPhoto]:
    rows = _seen_by(viewer)(connection, ids)
    return {row.id: StoredPhoto._make(row) for row in rows}


def own_among(
    connection: Connection, viewer: str | None, ids: Iterable[int], standings: Sequence[str]
) -> set[int]:
    own = select(photos.c.id).where(owned_by(viewer, photos.c.owner))
    rows = select_among(connection, own.where(photos.c.standing.in_(standings)), photos.c.id, ids)
    return {id for (id,) in rows}


def list_trash(
    connection: Connection, viewer: str | None, limit: int, before: int | None
) -> list[StoredPhoto]:
    query = ALL_PHOTOS.where(owned_by(viewer, photos.c.owner), photos.c.standing == "trashed")
    query = query if before is None else query.where(photos.c.id < before)
    return fetch_photos(connection, query.order_by(photos.c.id.desc()).limit(limit))


def find_batch(
    connection: Connection, viewer: str | None, id: int, *, even_if_empty: bool
) -> SeenBatch | None:
    query = select(batches).filter_by(id=id)
    return next(iter(_describe(connection, viewer, query, least=0 if even_if_empty else 1)), None)


def list_batches(
    connection: Connection, viewer: str | None, limit: int, before: int | None
) -> list[SeenBatch]:
    """The latest first. `before` is the id of the last batch of the page before."""
    query = select(batches).order_by(batches.c.date.desc(), batches.c.id.desc()).limit(limit)
    if before is not None:
        last = select(batches.c.date).filter_by(id=before).where(batch_seen_by(viewer))
        date = last.correlate(None).scalar_subquery()
        query = query.where(
            tuple_(batches.c.date, batches.c.id) < tuple_(date, literal(before, Id))
        )
    return _describe(connection, viewer, query, least=1)


def owner_of_batch(connection: Connection, viewer: str | None, id: int) -> str | None:
    return connection.scalar(select(batches.c.owner).filter_by(id=id).where(batch_seen_by(viewer)))


@lru_cache(maxsize=256)
def _seen_by(viewer: str | None) -> Lookup:
    return Lookup(ALL_PHOTOS.where(photo_seen_by(viewer)), photos.c.id)


def _describe(
    connection: Connection, viewer: str | None, query: AnySelect, least: int
) -> list[SeenBatch]:
    members = select(func.count()).where(photos.c.batch_id == batches.c.id, LISTED)
    size = members.where(owned_by(viewer, photos.c.owner) | SHARED).scalar_subquery()
    shared = members.where(SHARED).scalar_subquery()
    query = query.with_only_columns(*batches.c["id", "owner", "origin", "title"], size, shared)
    covers = ALL_PHOTOS.where(photo_seen_by(viewer), LISTED).order_by(photos.c.id).limit(_COVERS)
    found = connection.execute(query.where(batch_seen_by(viewer), size >= least)).all()
    return [
        SeenBatch._make([*row, fetch_photos(connection, covers.filter_by(batch_id=row.id))])
        for row in found
    ]
