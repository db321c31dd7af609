"""The files that could not be used, and why.

A failure that was dismissed is kept out of sight, so that meeting it again reports nothing new.
"""

import time
from collections.abc import Collection, Iterable, Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from more_itertools import chunked, map_reduce
from sqlalchemy import ColumnElement, Connection, func, select

from indexer.catalog.jobs import Stage
from indexer.catalog.sql import AnyRow
from indexer.catalog.tables import failures, features, jobs, photos

# Trashing a photo settles its failure, until it is restored.
_OPEN = ~failures.c.dismissed & photos.c.standing.is_distinct_from("trashed")


class Failed(NamedTuple):
    owner: str
    path: Path
    cause: str
    photo_id: int | None = None
    retriable: bool = False


def record(
    connection: Connection, failed: Iterable[Failed], forgotten: Iterable[AnyRow] = ()
) -> None:
    """One that repeats a dismissed one among the `forgotten` is dismissed too."""
    seen = {(row.owner, row.path, row.cause) for row in forgotten if row.dismissed}
    # A cause may quote a file name that is no valid text.
    storable = (each._replace(cause=printable(each.cause)) for each in failed)
    now = time.time()
    rows = [{**each._asdict(), "at": now, "dismissed": each[:3] in seen} for each in storable]
    if rows:
        connection.execute(failures.insert(), rows)


def forget_files(connection: Connection, files: Iterable[tuple[str, Path]]) -> list[AnyRow]:
    """Forget why these did not get into the catalog. Each is an owner and a path."""
    forgotten: list[AnyRow] = []
    for owner, paths in map_reduce(files, itemgetter(0), itemgetter(1)).items():
        outside = (failures.c.owner == owner) & failures.c.photo_id.is_(None)
        for some in chunked(paths, 5000):
            forgotten += _forget(connection, outside & failures.c.path.in_(some))
    return forgotten


def forget_photos(connection: Connection, ids: Collection[int]) -> Sequence[AnyRow]:
    return _forget(connection, failures.c.photo_id.in_(ids))


def forget(connection: Connection, ids: Iterable[int]) -> None:
    for some in chunked(ids, 5000):
        _forget(connection, failures.c.id.in_(some))


def dismiss(connection: Connection, ids: Iterable[int]) -> None:
    for some in chunked(ids, 5000):
        connection.execute(failures.update().where(failures.c.id.in_(some)).values(dismissed=True))


def give_up_encoding(connection: Connection, photo: AnyRow, cause: str) -> None:
    """Its job becomes a failure that only a change to the file has tried again."""
    connection.execute(jobs.delete().filter_by(stage=Stage.ENCODE, subject=str(photo.id)))
    forget_photos(connection, [photo.id])
    record(connection, [Failed(photo.owner, photo.path, cause, photo.id)])


def count_open(connection: Connection, whose: ColumnElement[bool]) -> int:
    query = select(func.count()).select_from(failures.outerjoin(photos)).where(whose, _OPEN)
    return connection.scalar(query) or 0


def list_open(
    connection: Connection, whose: ColumnElement[bool], limit: int | None = None
) -> Sequence[AnyRow]:
    """Newest first, each with its photo's `name`, `standing` and `stored` path, if it has one."""
    query = select(failures, photos.c.name, photos.c.standing, photos.c.path.label("stored"))
    query = query.outerjoin(photos).where(whose, _OPEN).order_by(failures.c.id.desc())
    return connection.execute(query.limit(limit)).all()


def list_damaged(connection: Connection, owner: str | None, limit: int | None) -> Sequence[AnyRow]:
    """The listed photos that show only in part, newest first: one owner's, or everybody's."""
    # Found apart, or the database would go through all of an owner's photos for them.
    damaged = select(photos).where(photos.c.damage > "").cte().prefix_with("MATERIALIZED")
    query = select(damaged).filter_by(standing="listed").order_by(damaged.c.id.desc())
    query = query if owner is None else query.filter_by(owner=owner)
    return connection.execute(query.limit(limit)).all()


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


def _forget(connection: Connection, which: ColumnElement[bool]) -> Sequence[AnyRow]:
    return connection.execute(failures.delete().where(which).returning(failures)).all()
