"""Where a photo's files are. Its original may lie in several places, or on an unplugged drive."""

import os.path
from pathlib import Path

from indexer.catalog import sources
from indexer.catalog.database import Catalog
from indexer.catalog.photos import StoredPhoto
from indexer.intake.arrivals import digest_of
from indexer.thumbnails import Size, thumbnail_path


class PhotoFiles:
    def __init__(self, catalog: Catalog, folder: Path) -> None:
        self._catalog, self._folder = catalog, folder

    def locate(self, stored: Path) -> Path:
        """The absolute path of a file, since uploads are stored relative to the library."""
        return self._folder / stored

    def reduced(self, digest: str, size: Size) -> Path:
        """Where the reduced copy belongs. It may not have been made yet."""
        return thumbnail_path(self._folder, digest, size)

    def find_original(self, photo: StoredPhoto, *, unchanged: bool = False) -> Path | None:
        """With `unchanged`, only a file that still has the photo's bytes, and not just its path."""

        def will_do(stored: Path) -> bool:
            path = self.locate(stored)
            # Nobody writes over an upload.
            checked = unchanged and stored.is_absolute()
            return is_there(path) and (not checked or _has_digest(path, photo.digest))

        if will_do(photo.path):
            return self.locate(photo.path)
        with self._catalog.reading() as connection:
            copies = {source.path for source in sources.of_photo(connection, photo.id)}
        return next(map(self.locate, filter(will_do, sorted(copies - {photo.path}))), None)


def _has_digest(path: Path, digest: str) -> bool:
    try:
        return digest_of(path) == digest
    except OSError:
        return False


def is_there(path: Path) -> bool:
    # Path.is_file raises for a drive that fails or a folder that is closed to us.
    return os.path.isfile(path)  # noqa: PTH113
