"""Finds a photo's file, which may lie in several places, or on a drive that is unplugged."""

import os.path
from pathlib import Path

from sqlalchemy import select

from indexer.catalog.sql import AnyRow
from indexer.catalog.tables import sources
from indexer.library import Library


def find_original(library: Library, photo: AnyRow) -> Path | None:
    if is_there(usual := library.locate(photo.path)):
        return usual
    with library.catalog.reading() as connection:
        copies = connection.scalars(select(sources.c.path).where(sources.c.photo_id == photo.id))
        paths = [library.locate(copy) for copy in copies]
    return next(filter(is_there, paths), None)


def is_there(path: Path) -> bool:
    # Path.is_file raises for a drive that fails or a folder that is closed to us.
    return os.path.isfile(path)  # noqa: PTH113
