"""Where photos' files lie, and the date and keywords that each file or manifest's row gave."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from more_itertools import map_reduce
from sqlalchemy import ColumnElement, Connection, Text, bindparam, cast, func, select

from indexer.catalog.photos import ALL_PHOTOS, StoredPhoto
from indexer.catalog.sql import Lookup, select_among, upsert
from indexer.catalog.tables import failures, photos, sources
from indexer.reading.records import Keyword


class Source(NamedTuple):
    location: str
    owner: str
    photo_id: int
    path: Path
    manifest: Path | None
    signature: str
    taken: datetime | None
    keywords: Sequence[list[str]]  # each a name, then its parents
    shared: bool | None
    details: dict[str, Any] | None = None
    root: Path | None = None
    mount: Path | None = None
    alternate: str | None = None
    imprints: Any = None


class Reading(NamedTuple):
    """One owner's reading of a location, which holds for as long as the signature stays."""

    location: str
    owner: str
    signature: str


class Known(NamedTuple):
    photo_id: int
    batch_id: int
    root: Path | None
    mount: Path | None


class Occupant(NamedTuple):
    photo: StoredPhoto
    taken: datetime | None  # the date that was last read at the location


_columns = sources.c[Source._fields]
# A manifest's spelling comes first, and so wins.
_in_order = sources.c.manifest.is_(None), sources.c.location
_keywords = Lookup(
    select(*sources.c["photo_id", "keywords"]).order_by(*_in_order), sources.c.photo_id
)
_at = select(*_columns).filter_by(owner=bindparam("owner"), location=bindparam("location"))
_of_photo = select(*_columns).filter_by(photo_id=bindparam("photo"))
_with_alternate = select(*_columns).filter_by(
    owner=bindparam("owner"), alternate=bindparam("digest")
)


def find(connection: Connection, owner: str, location: str) -> Source | None:
    row = connection.execute(_at, {"owner": owner, "location": location}).first()
    return Source._make(row) if row else None


def of_photo(connection: Connection, photo_id: int) -> list[Source]:
    rows = connection.execute(_of_photo, {"photo": photo_id})
    return list(map(Source._make, rows))


def files_of(connection: Connection, photo_ids: Iterable[int]) -> list[Source]:
    query = select(*_columns).filter_by(manifest=None)
    return list(map(Source._make, select_among(connection, query, sources.c.photo_id, photo_ids)))


def listed_keywords(connection: Connection, photo_ids: Iterable[int]) -> dict[Path, list[Keyword]]:
    """What manifests gave for each of their files."""
    query = select(*sources.c["path", "keywords"]).where(sources.c.manifest.is_not(None))
    rows = select_among(connection, query, sources.c.photo_id, photo_ids)
    return {path: [Keyword(name) for name, *_ in keywords] for path, keywords in rows}


def at_locations(connection: Connection, locations: Iterable[str]) -> dict[tuple[str, str], Source]:
    """By owner and location."""
    rows = select_among(connection, select(*_columns), sources.c.location, locations)
    return {(row.owner, row.location): Source._make(row) for row in rows}


def with_alternate(connection: Connection, owner: str, digest: str) -> Source | None:
    row = connection.execute(_with_alternate, {"owner": owner, "digest": digest}).first()
    return Source._make(row) if row else None


def expected_below(
    connection: Connection, folders: Collection[Path]
) -> list[tuple[int, Path, Path | None]]:
    """The photo, path and mount of listed photos' files in these folders, and in some others."""
    query = select(*sources.c["photo_id", "path", "mount"]).join(photos)
    in_use = (sources.c.signature != "") | (sources.c.path == photos.c.path)
    query = query.where(photos.c.standing == "listed", sources.c.manifest.is_(None), in_use)
    found: list[Any] = []
    for on_one_drive in map_reduce(folders, lambda each: each.anchor).values():
        common = Path(os.path.commonpath(on_one_drive))
        # Every path in it begins with it and a separator, which comes before "^".
        last = common / "\U0010ffff" if common == common.parent else Path(f"{common}^")
        found += connection.execute(query.where(sources.c.path.between(common, last))).all()
    return found


def store(connection: Connection, given: Iterable[Source]) -> None:
    upsert(connection, sources, [each._asdict() for each in given])


def remove_at(connection: Connection, photo_id: int, path: Path) -> list[Source]:
    there = sources.delete().filter_by(photo_id=photo_id, path=path)
    return list(map(Source._make, connection.execute(there.returning(*_columns))))


def remove_file(connection: Connection, file: Source) -> None:
    connection.execute(sources.delete().filter_by(location=file.location, owner=file.owner))


def hand_over(connection: Connection, former_id: int, photo_id: int, only: Path | None) -> None:
    theirs = sources.update().filter_by(photo_id=former_id).values(photo_id=photo_id)
    connection.execute(theirs.filter_by(path=only) if only else theirs)


def make_alternates(connection: Connection, former: StoredPhoto, photo_id: int) -> None:
    """The former photo's files become those that this photo is shown in place of."""
    alternate = func.coalesce(sources.c.alternate, former.digest)
    theirs = sources.update().filter_by(photo_id=former.id)
    connection.execute(theirs.values(photo_id=photo_id, alternate=alternate))


def promote(connection: Connection, photo_id: int, alternate: str | None) -> None:
    """The files with these bytes are shown from now on, and those that were are forgotten."""
    connection.execute(sources.delete().filter_by(photo_id=photo_id, alternate=None))
    theirs = sources.update().filter_by(photo_id=photo_id, alternate=alternate)
    connection.execute(theirs.values(alternate=None))


def note_roots(connection: Connection, placed: Sequence[tuple[Reading, Path, Path | None]]) -> None:
    """Each is a file, the folder that it was added with, and its mount."""
    one = sources.update().filter_by(location=bindparam("at"), owner=bindparam("whose"))
    rows = [
        {"at": reading.location, "whose": reading.owner, "root": root, "mount": mount}
        for reading, root, mount in placed
    ]
    connection.execute(one, rows)


def known_locations(connection: Connection, locations: Iterable[str]) -> set[str]:
    rows = select_among(connection, select(sources.c.location), sources.c.location, locations)
    return {location for (location,) in rows}


def readings_at(connection: Connection, locations: Iterable[str]) -> dict[Reading, Known]:
    """Without those to be read again: of a photo that is missing, or whose pixels may be mended."""
    failing = select(failures.c.photo_id).where(failures.c.photo_id.is_not(None))
    query = select(*sources.c[Reading._fields], sources.c.photo_id, photos.c.batch_id)
    query = query.add_columns(sources.c.root, sources.c.mount).join_from(sources, photos)
    query = query.where(
        sources.c.photo_id.not_in(failing.where(failures.c.retriable)),
        photos.c.standing != "missing",
        sources.c.details.is_not(None) | sources.c.manifest.is_not(None),
    )
    rows = select_among(connection, query, sources.c.location, locations)
    return {Reading._make(row[:3]): Known._make(row[3:]) for row in rows}


def occupants(connection: Connection, locations: Iterable[str]) -> dict[tuple[str, str], Occupant]:
    """By owner and location."""
    query = ALL_PHOTOS.add_columns(sources.c.location, sources.c.taken).join_from(photos, sources)
    query = query.where(sources.c.alternate.is_(None))
    found = {}
    for *columns, location, taken in select_among(connection, query, sources.c.location, locations):
        photo = StoredPhoto._make(columns)
        found[photo.owner, location] = Occupant(photo, taken)
    return found


def has_parents(photo_id: ColumnElement[int]) -> ColumnElement[bool]:
    """In the JSON of its keywords, only a name and its parent have no bracket between them."""
    nested = cast(sources.c.keywords, Text).contains('", "')
    return select(sources).where(sources.c.photo_id == photo_id, nested).exists()


def load_keywords(connection: Connection, ids: Iterable[int]) -> defaultdict[int, list[Keyword]]:
    found: defaultdict[int, list[Keyword]] = defaultdict(list)
    for id, keywords in _keywords(connection, ids):
        found[id] += [Keyword(name, tuple(parents)) for name, *parents in keywords]
    return found
