"""Backups. One is itself a small library: a SQLite catalog, beside the uploaded files.

So the migrations that open an old library open an old backup too, whichever database made it.
Whatever can be made again is left out: models, the search index, and most thumbnails.
"""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from indexer.catalog import Connection, copying, deliveries, facts, models
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Urgency
from indexer.claims import Claimed, claiming
from indexer.errors import Refused, Unavailable
from indexer.file_store import FileStore
from indexer.library import CATALOG, Library
from indexer.operations import leftovers
from indexer.storage import flush_to_disk

# The catalog gets its name last, so that a backup that was cut short cannot pass for one.
_PARTIAL = f"{CATALOG}.partial"
_CLAIM = f"{_PARTIAL}.lock"
# In the order of their removal: the partial catalog is what shows the uploads to be a backup's.
_UNFINISHED = [
    "uploads",
    "thumbnails",
    *(f"{_PARTIAL}{end}" for end in ("-journal", "-wal", "-shm", "")),
]


class Copied(NamedTuple):
    photos: int
    missing_uploads: list[str]


def back_up(library: Library, folder: Path) -> Copied:
    """Copy one moment of the library into a new folder, or in place of an unfinished backup."""
    with _naming_errors(f"backup into {folder}"), _filling(folder):
        with closing(Catalog(folder / _PARTIAL)) as copy:
            with library.catalog.reading() as source, copy.writing() as target:
                copying.copy_tables(source, target)
            with copy.reading() as connection:
                missing = _copy_files(connection, library.store, FileStore(folder))
                count = copying.count_photos(connection)
        # Closing moves the log into the file, and says nothing if the disk is too full for that.
        if (folder / f"{_PARTIAL}-wal").exists():
            raise Unavailable("The disk is full or failing.")
        (folder / _PARTIAL).rename(folder / CATALOG)
        flush_to_disk(folder)
    return Copied(count, missing)


def restore(library: Library, folder: Path) -> Copied:
    """Fill an empty library from a backup."""
    if not (folder / CATALOG).is_file():
        raise Refused(f"{folder}: this is no backup, or it was never finished.")
    work = f"restore into {library.settings.library}"
    with _naming_errors(work), leftovers.restoring(library) as scratch:
        with library.catalog.reading() as connection:
            _require_empty(connection)
        # Opening may migrate a catalog, and the backup has to stay as it is.
        copying.copy_file(folder / CATALOG, scratch / CATALOG)
        with closing(Catalog(scratch / CATALOG)) as backup, backup.reading() as source:
            leftovers.note_uploads(library, (path for path, _ in copying.own_files(source)))
            missing = _copy_files(source, FileStore(folder), library.store)
            count = _copy_catalog(source, library)
    library.engine.drop()
    library.index.rebuild()
    return Copied(count, missing)


@contextmanager
def _filling(folder: Path) -> Iterator[None]:
    _require_vacant(folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with claiming(folder / _CLAIM):
        _require_vacant(folder)
        _remove_unfinished(folder)
        try:
            yield
        finally:
            if not (folder / CATALOG).exists():
                _remove_unfinished(folder)


def _require_vacant(folder: Path) -> None:
    ours = {_CLAIM, *(_UNFINISHED if (folder / _PARTIAL).is_file() else ())}
    if folder.exists() and not (folder.is_dir() and {p.name for p in folder.iterdir()} <= ours):
        raise Refused(f"{folder}: it exists already. A backup goes into a new or empty folder.")


def _remove_unfinished(folder: Path) -> None:
    for path in (folder / name for name in _UNFINISHED):
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)


def _require_empty(connection: Connection) -> None:
    if not copying.is_empty(connection):
        raise Refused("A backup can only be restored into a library without photos or users.")


def _copy_catalog(source: Connection, library: Library) -> int:
    with library.catalog.writing() as target:
        _require_empty(target)
        copying.copy_tables(source, target)
        # Its own id keeps it out of the search index of the library that was backed up.
        facts.put(target, "id", library.id)
        facts.put(target, "index", None)
        copying.end_leases(target)
        deliveries.start_over(target, "sink")
        models.discard(target, Urgency.IMPORT)
        return copying.count_photos(target)


def _copy_files(catalog: Connection, source: FileStore, target: FileStore) -> list[str]:
    """Returns those that are missing."""
    missing = []
    for key, is_needed in copying.own_files(catalog):
        try:
            original = source.open(key)
        except FileNotFoundError:
            missing += [source.address(key)] if is_needed else []
            continue
        with original, target.writing(key) as copy:
            shutil.copyfileobj(original, copy)
    return missing


@contextmanager
def _naming_errors(work: str) -> Iterator[None]:
    try:
        yield
    except Claimed:
        raise Refused(f"Another {work} is running.") from None
    except (OSError, sqlite3.DatabaseError, Unavailable) as error:
        raise Unavailable(f"The {work} failed. {error}") from error
