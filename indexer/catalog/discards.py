"""The files of erased photos. They are noted with the erasure, and deleted after its commit."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, select

from indexer.catalog.tables import discards, photos


class Discard(NamedTuple):
    id: int
    upload: Path | None
    digest: str | None
    digest_in_use: bool


def note(connection: Connection, uploads: Iterable[Path], digests: Iterable[str]) -> None:
    files = [*((path, None) for path in uploads), *((None, digest) for digest in digests if digest)]
    if rows := [{"upload": upload, "digest": digest} for upload, digest in files]:
        connection.execute(discards.insert(), rows)


def newest(connection: Connection, most: int) -> Sequence[Discard]:
    in_use = select(photos.c.id).where(photos.c.digest == discards.c.digest).exists()
    query = select(discards, in_use).order_by(discards.c.id.desc()).limit(most)
    return list(map(Discard._make, connection.execute(query)))


def forget(connection: Connection, done: Iterable[Discard]) -> None:
    connection.execute(discards.delete().where(discards.c.id.in_([each.id for each in done])))
