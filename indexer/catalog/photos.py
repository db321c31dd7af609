"""Each photo's own row, whoever may see it."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from sqlalchemy import Connection, bindparam, case, func, select

from indexer.catalog.conditions import LISTED, owned_by
from indexer.catalog.sql import AnySelect, Lookup, as_dict, select_among
from indexer.catalog.tables import features, photos

Standing = Literal["listed", "trashed", "missing", "reference", "unreadable"]


class Picture(NamedTuple):
    """What follows from a file's bytes."""

    digest: str
    media_type: str
    width: int
    height: int
    damage: str | None


class StoredPhoto(NamedTuple):
    id: int
    owner: str
    batch_id: int
    path: Path
    name: str
    taken: datetime | None
    standing: Standing
    version: int
    shared_in: int | None
    digest: str
    media_type: str
    width: int
    height: int
    damage: str | None
    item: str | None = None

    @property
    def shared(self) -> bool:
        return self.shared_in is not None

    @property
    def picture(self) -> Picture:
        return Picture(self.digest, self.media_type, self.width, self.height, self.damage)


# Built once, since building a statement costs more than running it.
ALL_PHOTOS = select(*photos.c[StoredPhoto._fields])
_by_id = Lookup(ALL_PHOTOS, photos.c.id)
_with_digest = ALL_PHOTOS.filter_by(owner=bindparam("owner"), identity=bindparam("digest"))
_insert = photos.insert().returning(photos.c.id)


def fetch_photos(connection: Connection, query: AnySelect) -> list[StoredPhoto]:
    """For the catalog's other modules, whose `query` narrows ALL_PHOTOS."""
    return list(map(StoredPhoto._make, connection.execute(query)))


def load(connection: Connection, ids: Iterable[int]) -> dict[int, StoredPhoto]:
    return {row.id: StoredPhoto._make(row) for row in _by_id(connection, ids)}


def with_digest(connection: Connection, owner: str, digest: str) -> StoredPhoto | None:
    """Never an item."""
    row = connection.execute(_with_digest, {"owner": owner, "digest": digest}).first()
    return StoredPhoto._make(row) if row else None


def add(
    connection: Connection,
    owner: str,
    batch_id: int,
    picture: Picture,
    *,
    path: Path,
    name: str,
    taken: datetime | None,
    standing: Standing,
    item: str | None = None,
) -> int:
    values = {"owner": owner, "batch_id": batch_id, "path": path, "name": name, "taken": taken}
    values |= {"standing": standing, "version": 0, "item": item, **picture._asdict()}
    return connection.execute(_insert, values).scalar_one()


def update(
    connection: Connection, id: int, batch_id: int, picture: Picture, taken: datetime | None
) -> None:
    values = {"batch_id": batch_id, "taken": taken, **picture._asdict()}
    identity = case((photos.c.item.is_(None), picture.digest), else_=photos.c.identity)
    connection.execute(photos.update().filter_by(id=id).values(**values, identity=identity))


def move(connection: Connection, id: int, path: Path, name: str) -> None:
    connection.execute(photos.update().filter_by(id=id).values(path=path, name=name))


def missing_ids(connection: Connection) -> Sequence[int]:
    return connection.scalars(select(photos.c.id).filter_by(standing="missing")).all()


def encoded_among(connection: Connection, ids: Iterable[int]) -> set[int]:
    rows = select_among(connection, select(features.c.photo_id), features.c.photo_id, ids)
    return {id for (id,) in rows}


def are_more_than(connection: Connection, count: int) -> bool:
    return connection.scalar(select(photos.c.id).offset(count).limit(1)) is not None


def count_listed(connection: Connection, viewer: str | None) -> int:
    theirs = select(func.count()).where(owned_by(viewer, photos.c.owner), LISTED)
    return connection.scalar(theirs) or 0


def listed_after(
    connection: Connection, last_id: int, most: int, owner: str | None = None
) -> list[StoredPhoto]:
    """By rising id: one owner's, or everybody's."""
    later = ALL_PHOTOS.where(LISTED, owned_by(owner, photos.c.owner), photos.c.id > last_id)
    return fetch_photos(connection, later.order_by(photos.c.id).limit(most))


def ids_after(connection: Connection, last_id: int, most: int) -> Sequence[int]:
    """Rising, and without those of reference collections."""
    later = select(photos.c.id).where(photos.c.standing != "reference", photos.c.id > last_id)
    return connection.scalars(later.order_by(photos.c.id).limit(most)).all()


def listed_ids_in(connection: Connection, batch_ids: Collection[int]) -> Sequence[int]:
    members = select(photos.c.id).where(photos.c.batch_id.in_(batch_ids), LISTED)
    return connection.scalars(members).all()


def listed_ids_of(connection: Connection, owner: str, most: int) -> set[int]:
    return set(connection.scalars(_listed_of(owner).limit(most)))


def listed_ids_among(connection: Connection, owner: str, ids: Collection[int]) -> set[int]:
    return set(connection.scalars(_listed_of(owner).where(photos.c.id.in_(ids))))


def listed_versions(connection: Connection) -> dict[int, int]:
    return as_dict(connection.execute(select(photos.c.id, photos.c.version).where(LISTED)))


def _listed_of(owner: str) -> AnySelect:
    return select(photos.c.id).where(photos.c.owner == owner, LISTED)
