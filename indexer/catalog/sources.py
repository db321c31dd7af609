"""Where photos' files lie."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from indexer.catalog.sql import AnyRow, select_among
from indexer.catalog.tables import photos, sources


def photos_at(connection: Connection, locations: Iterable[str]) -> dict[tuple[str, str], AnyRow]:
    """By owner and location. `file_taken` is the date that was last read there."""
    query = select(photos, sources.c.location, sources.c.taken.label("file_taken")).join(sources)
    rows = select_among(connection, query, sources.c.location, locations)
    return {(row.owner, row.location): row for row in rows}
