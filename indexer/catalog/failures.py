"""The files that could not be used, and why.

A failure that was dismissed is kept out of sight, so that meeting it again reports nothing new.
"""

import time
from collections.abc import Collection, Iterable, Sequence, Set
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from more_itertools import chunked, map_reduce
from sqlalchemy import ColumnElement, Connection, func, select

from indexer.catalog.conditions import owned_by
from indexer.catalog.jobs import Stage
from indexer.catalog.photos import ALL_PHOTOS, Standing, StoredPhoto, fetch_photos
from indexer.catalog.tables import failures, features, jobs, photos

_OF_PHOTO = failures.c.photo_id.is_not(None)
# Trashing a photo settles its failure, until it is restored.
_OPEN = ~failures.c.dismissed & photos.c.standing.is_distinct_from("trashed")


class Failed(NamedTuple):
    owner: str
    path: Path
    cause: str
    photo_id: int | None = None
    retriable: bool = False


class OpenFailure(NamedTuple):
    id: int
    owner: str
    path: Path
    cause: str
    photo_id: int | None
    retriable: bool
    at: float
    # Of its photo, if it has one.
    name: str | None
    standing: Standing | None
    stored: Path | None

    @property
    def uploaded(self) -> bool:
        return self.stored is not None and not self.stored.is_absolute()


# The owner, path and cause of each failure that had been dismissed.
Dismissed = Set[tuple[str, Path, str]]


def record(connection: Connection, failed: Iterable[Failed], seen: Dismissed = frozenset()) -> None:
    """One that repeats a failure that was `seen` is dismissed too."""
    # A cause may quote a file name that is no valid text.
    storable = (each._replace(cause=printable(each.cause)) for each in failed)
    now = time.time()
    rows = [{**each._asdict(), "at": now, "dismissed": each[:3] in seen} for each in storable]
    if rows:
        connection.execute(failures.insert(), rows)


def forget_files(connection: Connection, files: Iterable[tuple[str, Path]]) -> Dismissed:
    """Forget why these did not get into the catalog. Each is an owner and a path."""
    seen: set[tuple[str, Path, str]] = set()
    for owner, paths in map_reduce(files, itemgetter(0), itemgetter(1)).items():
        outside = (failures.c.owner == owner) & ~_OF_PHOTO
        for some in chunked(paths, 5000):
            seen |= _forget(connection, outside & failures.c.path.in_(some))
    return seen


def forget_photos(connection: Connection, ids: Collection[int]) -> Dismissed:
    return _forget(connection, failures.c.photo_id.in_(ids))


def forget(connection: Connection, ids: Iterable[int]) -> None:
    for some in chunked(ids, 5000):
        _forget(connection, failures.c.id.in_(some))


def dismiss(connection: Connection, ids: Iterable[int]) -> None:
    for some in chunked(ids, 5000):
        connection.execute(failures.update().where(failures.c.id.in_(some)).values(dismissed=True))


def give_up_encoding(connection: Connection, photo: StoredPhoto, cause: str) -> None:
    """Its job becomes a failure that only a change to the file has tried again."""
    connection.execute(jobs.delete().filter_by(stage=Stage.ENCODE, subject=str(photo.id)))
    forget_photos(connection, [photo.id])
    record(connection, [Failed(photo.owner, photo.path, cause, photo.id)])


def count_open(connection: Connection, viewer: str | None) -> int:
    query = select(func.count()).select_from(failures.outerjoin(photos))
    return connection.scalar(query.where(owned_by(viewer, failures.c.owner), _OPEN)) or 0


def list_open(
    connection: Connection, viewer: str | None, limit: int | None = None
) -> list[OpenFailure]:
    """Newest first."""
    own = failures.c["id", "owner", "path", "cause", "photo_id", "retriable", "at"]
    query = select(*own, *photos.c["name", "standing", "path"]).outerjoin_from(failures, photos)
    query = query.where(owned_by(viewer, failures.c.owner), _OPEN).order_by(failures.c.id.desc())
    return list(map(OpenFailure._make, connection.execute(query.limit(limit))))


def of_all_photos(connection: Connection) -> list[Failed]:
    """Dismissed ones too."""
    query = select(*failures.c["owner", "path", "cause", "photo_id"])
    return [Failed(*row) for row in connection.execute(query.where(_OF_PHOTO))]


def has_failed(connection: Connection, photo_id: int) -> bool:
    return connection.scalar(select(failures.c.id).filter_by(photo_id=photo_id)) is not None


def paths_without_photo(connection: Connection) -> set[Path]:
    return set(connection.scalars(select(failures.c.path).where(~_OF_PHOTO)))


def list_damaged(
    connection: Connection, viewer: str | None, limit: int | None
) -> list[StoredPhoto]:
    """The viewer's listed photos that show only in part, newest first."""
    # Found apart, or the database would go through all of an owner's photos for them.
    damaged = ALL_PHOTOS.where(photos.c.damage > "").cte().prefix_with("MATERIALIZED")
    query = select(damaged).filter_by(standing="listed").where(owned_by(viewer, damaged.c.owner))
    return fetch_photos(connection, query.order_by(damaged.c.id.desc()).limit(limit))


def note_damage(connection: Connection, photo_id: int, damage: str) -> None:
    connection.execute(photos.update().filter_by(id=photo_id).values(damage=damage))


def hide_unread(connection: Connection, ids: Collection[int]) -> Sequence[int]:
    """Those of these photos that failed and were never decoded leave the results."""
    failed = select(failures).where(failures.c.photo_id == photos.c.id).exists()
    read = select(features).where(features.c.photo_id == photos.c.id).exists()
    unread = photos.update().where(photos.c.id.in_(ids), photos.c.standing == "listed")
    hiding = unread.where(failed, ~read).values(standing="unreadable")
    return connection.scalars(hiding.returning(photos.c.id)).all()


def show_read(connection: Connection, ids: Collection[int]) -> Sequence[int]:
    """These have been decoded. Returns the ones that were hidden until now."""
    hidden = photos.update().where(photos.c.id.in_(ids), photos.c.standing == "unreadable")
    return connection.scalars(hidden.values(standing="listed").returning(photos.c.id)).all()


def printable(text: object) -> str:
    """Text that both databases can store, and any page can show."""
    return str(text).encode(errors="replace").decode().replace("\0", "?")


def _forget(connection: Connection, which: ColumnElement[bool]) -> Dismissed:
    rows = connection.execute(failures.delete().where(which).returning(failures))
    return {(row.owner, row.path, row.cause) for row in rows if row.dismissed}
