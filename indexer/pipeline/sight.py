"""Tells a file that is lost from one that only this process cannot see.

A worker may run on another machine, in a container or as another user. It would fail good photos,
and keep its models where no other process finds them.
"""

import socket
from collections.abc import Collection
from pathlib import Path

from indexer.catalog import files, photos
from indexer.catalog.photos import StoredPhoto
from indexer.library import Library
from indexer.originals import find_original

_WITNESSES = 16


def blindness(library: Library) -> str | None:
    """Why this process must do no work: it can read none of the latest uploads."""
    if not library.settings.database_url:
        return None  # The catalog lies in the folder, so this is the right one.
    with library.catalog.reading() as connection:
        latest = files.newest(connection, _WITNESSES, uploaded=True)
    blind = latest and all(_obstacle(library, photo) for photo in latest)
    return _explain(library, latest[0]) if blind else None


def out_of_sight(library: Library, ids: Collection[int]) -> dict[int, str]:
    """The photos that this worker cannot read but another may, each with the reason.

    A file counts as lost if its folder has others, or if a later one of its kind can be read.
    For a photo that was read once, and so keeps its tags, an earlier one is proof enough.
    """
    if not library.settings.broker_url:
        return {}
    with library.catalog.reading() as connection:
        expected, encoded = files.among(connection, ids), photos.encoded_among(connection, ids)
    doubtful = [
        each for each in expected if _obstacle(library, each) and not _left_its_folder(each.path)
    ]
    kinds = {photo.path.is_absolute() for photo in doubtful}
    seen = {in_folder: _last_seen(library, uploaded=not in_folder) for in_folder in kinds}
    return {
        photo.id: _explain(library, photo)
        for photo in doubtful
        if seen[photo.path.is_absolute()] < (1 if photo.id in encoded else photo.id)
    }


def _last_seen(library: Library, *, uploaded: bool) -> int:
    """The id of the latest witness that can be read, or 0."""
    with library.catalog.reading() as connection:
        witnesses = files.newest(connection, _WITNESSES, uploaded=uploaded)
        witnesses += [] if uploaded else files.oldest_in_folders(connection, _WITNESSES)
    return next((photo.id for photo in witnesses if not _obstacle(library, photo)), 0)


def _left_its_folder(path: Path) -> bool:
    try:
        return path.is_absolute() and not path.exists() and any(path.parent.iterdir())
    except OSError:
        return False


def _obstacle(library: Library, photo: StoredPhoto) -> str | None:
    try:
        (find_original(library, photo) or library.locate(photo.path)).open("rb").close()
    except OSError as error:
        return error.strerror
    return None


def _explain(library: Library, photo: StoredPhoto) -> str:
    remedy = (
        "Give every process the same path to the photos, and the right to read them."
        if photo.path.is_absolute()
        else "TAGRANK_LIBRARY must be the same folder for every process, and open to each."
    )
    return (
        f"A process on {socket.gethostname()} cannot see the library's files, such as "
        f"{library.locate(photo.path)}: {_obstacle(library, photo)}. {remedy} "
        "If the files are gone for good, move their photos to the trash."
    )
