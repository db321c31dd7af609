"""Tells a file that is lost from one that only this process cannot see.

A worker may run on another machine, in a container or as another user. It would fail good photos,
and keep its models where no other process finds them.
"""

import socket
from collections.abc import Collection
from pathlib import Path

from indexer.catalog import files, photos
from indexer.catalog.database import Catalog
from indexer.catalog.photos import StoredPhoto
from indexer.photo_files import PhotoFiles, is_kept_by_site
from indexer.settings import Settings

_WITNESSES = 16


class Sight:
    def __init__(self, settings: Settings, catalog: Catalog, files: PhotoFiles) -> None:
        self._settings, self._catalog, self._files = settings, catalog, files

    def blindness(self) -> str | None:
        """Why this process must do no work: it can read none of the latest uploads."""
        if not self._settings.database_url:
            return None  # The catalog lies in the folder, so this is the right one.
        with self._catalog.reading() as connection:
            latest = files.newest(connection, _WITNESSES, uploaded=True)
        blind = latest and all(self._obstacle(photo) for photo in latest)
        return self._explain(latest[0]) if blind else None

    def out_of_sight(self, ids: Collection[int]) -> dict[int, str]:
        """The photos that this worker cannot read but another may, each with the reason.

        A file counts as lost if its folder has others, or if a later one of its kind can be read.
        For a photo that was read once, and so keeps its tags, an earlier one is proof enough.
        """
        if not self._settings.broker_url:
            return {}
        with self._catalog.reading() as connection:
            expected, encoded = files.among(connection, ids), photos.encoded_among(connection, ids)
        expected = [each for each in expected if not is_kept_by_site(each.path)]
        doubtful = [
            each for each in expected if self._obstacle(each) and not _left_its_folder(each.path)
        ]
        kinds = {photo.path.is_absolute() for photo in doubtful}
        seen = {in_folder: self._last_seen(uploaded=not in_folder) for in_folder in kinds}
        return {
            photo.id: self._explain(photo)
            for photo in doubtful
            if seen[photo.path.is_absolute()] < (1 if photo.id in encoded else photo.id)
        }

    def _last_seen(self, *, uploaded: bool) -> int:
        """The id of the latest witness that can be read, or 0."""
        with self._catalog.reading() as connection:
            witnesses = files.newest(connection, _WITNESSES, uploaded=uploaded)
            witnesses += [] if uploaded else files.oldest_in_folders(connection, _WITNESSES)
        return next((photo.id for photo in witnesses if not self._obstacle(photo)), 0)

    def _obstacle(self, photo: StoredPhoto) -> str | None:
        try:
            self._files.check_readable(self._files.find_original(photo) or photo.path)
        except OSError as error:
            return error.strerror
        return None

    def _explain(self, photo: StoredPhoto) -> str:
        remedy = (
            "Give every process the same path to the photos, and the right to read them."
            if photo.path.is_absolute()
            else "TAGRANK_STORAGE_URL must be the same for every process."
            if self._settings.storage_url
            else "TAGRANK_LIBRARY must be the same folder for every process, and open to each."
        )
        return (
            f"A process on {socket.gethostname()} cannot see the library's files, such as "
            f"{self._files.address(photo.path)}: {self._obstacle(photo)}. {remedy} "
            "If the files are gone for good, move their photos to the trash."
        )


def _left_its_folder(path: Path) -> bool:
    try:
        return path.is_absolute() and not path.exists() and any(path.parent.iterdir())
    except OSError:
        return False
