"""A photo's files. Its original may lie in several places, in S3, or on an unplugged drive."""

import os.path
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import product, starmap
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from indexer.catalog import discards, sources
from indexer.catalog.database import Catalog
from indexer.catalog.photos import StoredPhoto
from indexer.errors import Unavailable
from indexer.file_store import FileStore
from indexer.intake.arrivals import digest_of
from indexer.thumbnails import SHORTER_SIDE, Size, reduce, thumbnail_key

if TYPE_CHECKING:
    from PIL.Image import Image

UPLOADS = Path("uploads")
# No file lies here. It marks the photos whose originals a site keeps.
ITEMS = Path("items")
# Nor here. It marks the failures that are a site's tasks, or rows of its manifests.
REFUSED = Path("refused")
_STORED = (UPLOADS.name, "thumbnails", "previews")
_DISCARDS_AT_ONCE, _SWEEPS = 200, 10


class PhotoFiles:
    """A `path` is one from the catalog, or from `locate`, `reduced` or `find_original`.

    It names a file that need not be on this machine, so only the methods here can read it.
    """

    def __init__(self, catalog: Catalog, store: FileStore) -> None:
        self._catalog, self._folder, self.store = catalog, store.folder, store

    def locate(self, stored: Path) -> Path:
        """The absolute path of a file, since uploads are stored relative to the library."""
        return self._folder / stored

    def address(self, path: Path) -> str:
        """Where a person should look for it."""
        return self.store.address(key) if (key := self._key(path)) else str(self.locate(path))

    def find_original(self, photo: StoredPhoto, *, unchanged: bool = False) -> Path | None:
        """With `unchanged`, only a file that still has the photo's bytes, and not just its path."""

        def will_do(stored: Path) -> bool:
            # Nobody writes over an upload.
            checked = unchanged and stored.is_absolute()
            return self.has(stored) and (not checked or _has_digest(stored, photo.digest))

        if is_kept_by_site(photo.path):
            return None
        if will_do(photo.path):
            return self.locate(photo.path)
        with self._catalog.reading() as connection:
            known = sources.of_photo(connection, photo.id)
        copies = {source.path for source in known if not source.alternate}
        return next(map(self.locate, filter(will_do, sorted(copies - {photo.path}))), None)

    def has(self, path: Path) -> bool:
        return self.store.exists(key) if (key := self._key(path)) else is_there(self.locate(path))

    def check_readable(self, path: Path) -> None:
        """Raises OSError unless this process could read it."""
        if key := self._key(path):
            self.store.check_readable(key)
        else:
            self.open(path).close()

    def open(self, path: Path) -> BinaryIO:
        return self.store.open(key) if (key := self._key(path)) else self.locate(path).open("rb")

    def on_disk(self, path: Path) -> AbstractContextManager[Path]:
        key = self._key(path)
        return self.store.on_disk(key) if key else nullcontext(self.locate(path))

    def servable(self, path: Path) -> Path | BinaryIO:
        return self.store.servable(key) if (key := self._key(path)) else self.locate(path)

    def delete(self, paths: Iterable[Path]) -> None:
        """Only the library's own files, never one in a folder."""
        self.store.delete(filter(None, map(self._key, paths)))

    def sweep(self) -> None:
        """Delete the files of erased photos. Call it after the commit, and now and then."""
        for _ in range(_SWEEPS):
            with self._catalog.reading() as connection:
                due = discards.newest(connection, _DISCARDS_AT_ONCE)
            if not due:
                return
            digests = [each.digest for each in due if each.digest and not each.digest_in_use]
            self.delete(each.upload for each in due if each.upload)
            self.delete(starmap(thumbnail_key, product(digests, SHORTER_SIDE)))
            with self._catalog.bookkeeping() as connection:
                discards.forget(connection, due)

    def reduced(self, digest: str, size: Size) -> Path:
        """Where the reduced copy belongs. It may not have been made yet."""
        return self.locate(thumbnail_key(digest, size))

    def read_reduced(self, digest: str, size: Size) -> bytes | None:
        with suppress(OSError):
            return self.store.read(thumbnail_key(digest, size))
        return None

    def keep_reduced(self, image: "Image", digest: str, size: Size, *, must: bool = False) -> bytes:
        """A JPEG. Unless it `must` be kept, storage that is full or failing is no error."""
        jpeg = reduce(image, size)
        with (
            nullcontext() if must else suppress(OSError, Unavailable),
            self.store.writing(thumbnail_key(digest, size), durable=False) as file,
        ):
            file.write(jpeg)
        return jpeg

    def _key(self, path: Path) -> Path | None:
        inside = path.relative_to(self._folder) if path.is_relative_to(self._folder) else path
        return inside if inside.parts and inside.parts[0] in _STORED else None


def is_kept_by_site(stored: Path) -> bool:
    return stored.is_relative_to(ITEMS)


def _has_digest(path: Path, digest: str) -> bool:
    try:
        return digest_of(path) == digest
    except OSError:
        return False


def is_there(path: Path) -> bool:
    # Path.is_file raises for a drive that fails or a folder that is closed to us.
    return os.path.isfile(path)  # noqa: PTH113
