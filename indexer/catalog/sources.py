"""Where photos' files lie, and the date and keywords that each file or manifest's row gave."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from indexer.catalog.photos import ALL_PHOTOS, StoredPhoto
from indexer.catalog.sql import select_among, upsert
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


class Occupant(NamedTuple):
    photo: StoredPhoto
    taken: datetime | None  # the date that was last read at the location


_columns = sources.c[Source._fields]
_at = select(*_columns).filter_by(owner=bindparam("owner"), location=bindparam("location"))


def find(connection: Connection, owner: str, location: str) -> Source | None:
    row = connection.execute(_at, {"owner": owner, "location": location}).first()
    return Source._make(row) if row else None


def of_photo(connection: Connection, photo_id: int) -> list[Source]:
    rows = connection.execute(select(*_columns).filter_by(photo_id=photo_id))
    return list(map(Source._make, rows))


def store(connection: Connection, given: Iterable[Source]) -> None:
    upsert(connection, sources, [each._asdict() for each in given])


def remove_at(connection: Connection, photo_id: int, path: Path) -> list[Source]:
    there = sources.delete().filter_by(photo_id=photo_id, path=path)
    return list(map(Source._make, connection.execute(there.returning(*_columns))))


def hand_over(connection: Connection, former_id: int, photo_id: int, only: Path | None) -> None:
    theirs = sources.update().filter_by(photo_id=former_id).values(photo_id=photo_id)
    connection.execute(theirs.filter_by(path=only) if only else theirs)


def known_locations(connection: Connection, locations: Iterable[str]) -> set[str]:
    rows = select_among(connection, select(sources.c.location), sources.c.location, locations)
    return {location for (location,) in rows}


def readings_at(connection: Connection, locations: Iterable[str]) -> dict[Reading, tuple[int, int]]:
    """Each with its photo and batch. A photo whose pixels should get another try is left out."""
    failing = select(failures.c.photo_id).where(failures.c.photo_id.is_not(None))
    query = select(*sources.c[Reading._fields], sources.c.photo_id, photos.c.batch_id)
    query = query.join_from(sources, photos)
    query = query.where(sources.c.photo_id.not_in(failing.where(failures.c.retriable)))
    rows = select_among(connection, query, sources.c.location, locations)
    return {Reading(*reading): (photo_id, batch_id) for *reading, photo_id, batch_id in rows}


def occupants(connection: Connection, locations: Iterable[str]) -> dict[tuple[str, str], Occupant]:
    """By owner and location."""
    query = ALL_PHOTOS.add_columns(sources.c.location, sources.c.taken).join_from(photos, sources)
    found = {}
    for *columns, location, taken in select_among(connection, query, sources.c.location, locations):
        photo = StoredPhoto._make(columns)
        found[photo.owner, location] = Occupant(photo, taken)
    return found


def load_keywords(connection: Connection, ids: Iterable[int]) -> defaultdict[int, list[Keyword]]:
    found: defaultdict[int, list[Keyword]] = defaultdict(list)
    # A manifest's spelling comes first, and so wins.
    query = select(sources.c.photo_id, sources.c.keywords)
    query = query.order_by(sources.c.manifest.is_(None), sources.c.location)
    for id, keywords in select_among(connection, query, sources.c.photo_id, ids):
        found[id] += [Keyword(name, tuple(parents)) for name, *parents in keywords]
    return found
