"""Clears away what killed processes left in a library's folder."""

import json
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from indexer.catalog import copying
from indexer.claims import claiming, remove_abandoned
from indexer.errors import Unavailable
from indexer.library import Library
from indexer.storage import flush_to_disk, partial_files, replacing

_PLACED = "placed.json"
# A partial file is not locked in the instant between its closing and its renaming.
_LEAST_AGE_SECONDS = 60


@contextmanager
def restoring(library: Library) -> Iterator[Path]:
    """A scratch folder for the one restore that may run. Raises Claimed for a second."""
    scratch = _scratch(library)
    with claiming(_claim(library)):
        _take_back(library)
        try:
            scratch.mkdir()
            yield scratch
        finally:
            _take_back(library)


def note_uploads(library: Library, uploads: Iterable[Path]) -> None:
    """Before a restore copies them. Those that are there already are not its to take back."""
    placed = _scratch(library) / _PLACED
    with replacing(placed) as file:
        new = [str(path) for path in uploads if not library.files.has(path)]
        file.write(json.dumps(new).encode())
    flush_to_disk(placed)


def clear_killed_restore(library: Library) -> None:
    if _claim(library).exists() or _scratch(library).exists():
        # It may be running still, or the files may be read-only or out of reach.
        with suppress(OSError, Unavailable), claiming(_claim(library)):
            _take_back(library)


def clear_partial_files(library: Library) -> None:
    """Those of uploads and reduced copies. It lists every one of their folders."""
    before = time.time() - _LEAST_AGE_SECONDS
    for kind in ("uploads", "thumbnails", "previews"):
        for folder in (library.settings.library / kind).glob("??"):
            with suppress(OSError):
                remove_abandoned(p for p in partial_files(folder) if p.stat().st_mtime < before)


def _take_back(library: Library) -> None:
    """Delete a restore's scratch folder, and its uploads unless the catalog has got them."""
    scratch = _scratch(library)
    if (scratch / _PLACED).exists():
        placed = set(map(Path, json.loads((scratch / _PLACED).read_bytes())))
        with library.catalog.reading() as connection:
            placed.difference_update(path for path, _ in copying.own_files(connection))
        emptied = {library.files.locate(path.parent) for path in placed}
        library.files.delete(placed)
        for folder in (library.settings.library / "uploads").glob("??"):
            remove_abandoned(partial_files(folder))
            if folder in emptied:
                with suppress(OSError):
                    folder.rmdir()
    if scratch.exists():
        shutil.rmtree(scratch)


def _scratch(library: Library) -> Path:
    # After a move to PostgreSQL, two catalogs share the folder. Each judges its own restore only.
    return library.settings.library / f".restore-{library.id}"


def _claim(library: Library) -> Path:
    return library.settings.library / f".restore-{library.id}.lock"
