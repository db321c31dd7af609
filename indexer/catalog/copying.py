"""What a backup and a restore ask of a catalog."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, func, select

from indexer import sqlite_files
from indexer.catalog.tables import jobs, metadata, photos, sources, users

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
    for table in reversed(metadata.sorted_tables):
        target.execute(table.delete())
    for table in metadata.sorted_tables:
        rows = source.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE))
        for some in rows.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in some])
        if target.dialect.name == "postgresql" and "id" in table.c:
            sequence = func.pg_get_serial_sequence(table.name, "id")
            target.execute(select(func.setval(sequence, func.max(table.c.id))))


def end_leases(connection: Connection) -> None:
    connection.execute(jobs.update().values(holder=None, not_before=0))


def uploads(connection: Connection) -> Iterator[tuple[Path, bool]]:
    """Each uploaded file, and whether it must be there: one in the trash may have been erased."""
    needed = (photos.c.standing != "trashed") & (photos.c.path == sources.c.path)
    files = select(sources.c.path, needed).join_from(sources, photos)
    for path, is_needed in connection.execute(files.execution_options(yield_per=_ROWS_AT_ONCE)):
        if not path.is_absolute():
            yield path, bool(is_needed)
