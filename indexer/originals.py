"""Finds a photo's file, which may lie in several places, or on a drive that is unplugged."""

import os.path
from pathlib import Path

from indexer.catalog import sources
from indexer.catalog.photos import StoredPhoto
from indexer.intake.arrivals import digest_of
from indexer.library import Library


def find_original(library: Library, photo: StoredPhoto, *, unchanged: bool = False) -> Path | None:
    """With `unchanged`, only a file that still has the photo's bytes, and not just its path."""

    def will_do(stored: Path) -> bool:
        path = library.locate(stored)
        # Nobody writes over an upload.
        checked = unchanged and stored.is_absolute()
        return is_there(path) and (not checked or _has_digest(path, photo.digest))

    if will_do(photo.path):
        return library.locate(photo.path)
    with library.catalog.reading() as connection:
        copies = {source.path for source in sources.of_photo(connection, photo.id)}
    return next(map(library.locate, filter(will_do, sorted(copies - {photo.path}))), None)


def _has_digest(path: Path, digest: str) -> bool:
    try:
        return digest_of(path) == digest
    except OSError:
        return False


def is_there(path: Path) -> bool:
    # Path.is_file raises for a drive that fails or a folder that is closed to us.
    return os.path.isfile(path)  # noqa: PTH113
