"""The files that could not be used, and why."""

import time
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from more_itertools import chunked
from sqlalchemy import Connection

from indexer.catalog.tables import failures


class Failed(NamedTuple):
    owner: str
    path: Path
    cause: str
    photo_id: int | None = None
    retriable: bool = False


def record(connection: Connection, failed: Iterable[Failed]) -> None:
    rows = [
        # A cause may quote a file name that is no valid text.
        {**each._asdict(), "cause": printable(each.cause), "at": time.time()}
        for each in failed
    ]
    if rows:
        connection.execute(failures.insert(), rows)


def forget_files(connection: Connection, owner: str, paths: Iterable[Path]) -> None:
    """Forget why these files did not get into the catalog."""
    outside = failures.delete().where(failures.c.owner == owner, failures.c.photo_id.is_(None))
    for some in chunked(paths, 5000):
        connection.execute(outside.where(failures.c.path.in_(some)))


def forget_photos(connection: Connection, ids: Collection[int]) -> None:
    connection.execute(failures.delete().where(failures.c.photo_id.in_(ids)))


def printable(text: object) -> str:
    """Text that both databases can store, and any page can show."""
    return str(text).encode(errors="replace").decode().replace("\0", "?")
