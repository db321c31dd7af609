"""Backups. One is itself a small library: a SQLite catalog, beside the uploaded files.

So the migrations that open an old library open an old backup too, whichever database made it.
Thumbnails, models and the search index are left out, since they can be made again.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from indexer.catalog import facts, models
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Urgency
from indexer.catalog.tables import jobs, metadata, photos, sources, users
from indexer.errors import Refused, Unavailable
from indexer.library import CATALOG, Library
from indexer.pipeline import indexing
from indexer.storage import flush_to_disk, replacing

_ROWS_AT_ONCE = 1000


class Copied(NamedTuple):
    photos: int
    missing_uploads: list[Path]


def back_up(library: Library, folder: Path) -> Copied:
    """Copy one moment of the library into a new folder."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise Refused(f"{folder}: it exists already. A backup goes into a new or empty folder.")
    with _naming_disk_errors():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The catalog gets its name last, so that a backup that was cut short cannot pass for one.
        partial = folder / f"{CATALOG}.partial"
        with closing(Catalog(partial)) as copy:
            with library.catalog.reading() as source, copy.writing() as target:
                _copy_tables(source, target)
            with copy.reading() as connection:
                missing = _copy_uploads(connection, library.settings.library, folder)
                count = _count(connection)
        partial.rename(folder / CATALOG)
        flush_to_disk(folder)
    return Copied(count, missing)


def restore(library: Library, folder: Path) -> Copied:
    """Fill an empty library from a backup."""
    if not (folder / CATALOG).is_file():
        raise Refused(f"{folder}: this is no backup, or it was never finished.")
    with library.catalog.reading() as connection:
        _require_empty(connection)
    with (
        _naming_disk_errors(),
        tempfile.TemporaryDirectory(dir=library.settings.library) as scratch,
        # Opening may migrate a catalog, and the backup has to stay as it is.
        closing(Catalog(Path(shutil.copyfile(folder / CATALOG, Path(scratch, CATALOG))))) as backup,
    ):
        with backup.reading() as source:
            missing = _copy_uploads(source, folder, library.settings.library)
        with backup.reading() as source, library.catalog.writing() as target:
            _require_empty(target)
            _copy_tables(source, target)
            # Its own id keeps it out of the search index of the library that was backed up.
            facts.put(target, "id", library.id)
            facts.put(target, "index", None)
            target.execute(jobs.update().values(holder=None, not_before=0))
            models.discard(target, Urgency.IMPORT)
            count = _count(target)
    library.engine.drop()
    indexing.rebuild(library)
    return Copied(count, missing)


def _require_empty(connection: Connection) -> None:
    if _count(connection) or connection.execute(select(users).limit(1)).first():
        raise Refused("A backup can only be restored into a library without photos or users.")


def _count(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(photos)) or 0


def _copy_tables(source: Connection, target: Connection) -> None:
    for table in reversed(metadata.sorted_tables):
        target.execute(table.delete())
    for table in metadata.sorted_tables:
        rows = source.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE))
        for some in rows.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in some])
        if target.dialect.name == "postgresql" and "id" in table.c:
            sequence = func.pg_get_serial_sequence(table.name, "id")
            target.execute(select(func.setval(sequence, func.max(table.c.id))))


def _copy_uploads(catalog: Connection, source: Path, target: Path) -> list[Path]:
    """Returns those that are missing. One in the trash may have been erased since."""
    needed = (photos.c.standing != "trashed") & (photos.c.path == sources.c.path)
    files = select(sources.c.path, needed).join_from(sources, photos)
    missing = []
    for path, is_needed in catalog.execute(files.execution_options(yield_per=_ROWS_AT_ONCE)):
        if path.is_absolute():
            continue
        if (source / path).exists():
            with (source / path).open("rb") as original, replacing(target / path) as copy:
                shutil.copyfileobj(original, copy)
            flush_to_disk(target / path)
        elif is_needed:
            missing.append(source / path)
    return missing


@contextmanager
def _naming_disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(str(error)) from error
