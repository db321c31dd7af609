"""What a backup and a restore ask of a catalog."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, func, select

from indexer import sqlite_files
from indexer.catalog import facts, vector_index
from indexer.catalog.conditions import is_upload
from indexer.catalog.tables import followers, items, jobs, metadata, photos, sources, users
from indexer.thumbnails import thumbnail_key

_ROWS_AT_ONCE = 1000


def count_photos(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(photos)) or 0


def is_empty(connection: Connection) -> bool:
    return not (count_photos(connection) or connection.execute(select(users).limit(1)).first())


def copy_file(source: Path, target: Path) -> None:
    """Copy a catalog with what its log holds, and leave it as it is."""
    with (
        closing(sqlite_files.connect_to_read(source)) as original,
        closing(sqlite_files.connect(target, create=True)) as copy,
    ):
        original.backup(copy)
        original.commit()


def copy_tables(source: Connection, target: Connection) -> None:
    vector_index.drop(target)
    for table in reversed(metadata.sorted_tables):
        target.execute(table.delete())
    for table in metadata.sorted_tables:
        rows = source.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE))
        for some in rows.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in some])
        if target.dialect.name == "postgresql" and "id" in table.c:
            sequence = func.pg_get_serial_sequence(table.name, "id")
            target.execute(select(func.setval(sequence, func.max(table.c.id))))
    facts.resume_clock(target, facts.latest_version(source))


def end_leases(connection: Connection) -> None:
    connection.execute(jobs.update().values(holder=None, not_before=0))
    connection.execute(followers.update().values(holder=None, held_until=0))


def own_files(connection: Connection) -> Iterator[tuple[Path, bool]]:
    """The files that cannot be made again, each with whether it must be there.

    These are the uploads, of which one in the trash may have been erased, and the thumbnails of
    the originals that a site keeps.
    """
    needed = (photos.c.standing != "trashed") & (photos.c.path == sources.c.path)
    files = select(sources.c.path, needed).join_from(sources, photos)
    files = files.where(is_upload(sources.c.path), sources.c.manifest.is_(None))
    for path, is_needed in connection.execute(files.execution_options(yield_per=_ROWS_AT_ONCE)):
        yield path, bool(is_needed)
    fetched = select(items.c.read_digest).where(
        items.c.source.is_not(None), items.c.read_digest > ""
    )
    for digest in connection.scalars(fetched.distinct().execution_options(yield_per=_ROWS_AT_ONCE)):
        yield thumbnail_key(digest, "thumbnail"), False
