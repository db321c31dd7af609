"""Each photo's features, as they are stored."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from indexer.catalog import facts
from indexer.catalog.sql import upsert
from indexer.catalog.tables import features, photos
from tagger.arrays import Floats, Integers
from tagger.encoders.interface import Encoded

# Half precision halves the catalog, and its error is far below the encoder's own.
_STORED = np.dtype("<f2")


class Chunk(NamedTuple):
    ids: Integers
    batch_ids: Integers
    vectors: Floats  # (n, d)
    version: int  # the latest among them


def store(connection: Connection, encoder: str, encoded: Mapping[int, Encoded]) -> None:
    same = {"encoder": encoder, "version": facts.tick(connection)}
    rows = [
        {**same, "photo_id": id, "vector": whole.astype(_STORED).tobytes(), "regions": regions}
        for id, (whole, regions) in encoded.items()
    ]
    upsert(connection, features, rows)
    facts.increase(connection, "photos", len(rows))


def unpack(stored: bytes) -> Floats:
    return np.frombuffer(stored, _STORED).astype(np.float32)


def stored_since(connection: Connection, encoder: str, version: int, size: int) -> Iterator[Chunk]:
    """In chunks of `size` photos, without those of reference collections."""
    newer = (
        select(photos.c.id, photos.c.batch_id, features.c.version, features.c.vector)
        .join(features)
        .where(features.c.version > version, features.c.encoder == encoder)
        .where(photos.c.standing != "reference")
    )
    for rows in connection.execute(newer.execution_options(yield_per=size)).partitions():
        ids, batch_ids, versions, stored = zip(*rows, strict=True)
        vectors = unpack(b"".join(stored)).reshape(len(ids), -1)
        yield Chunk(np.array(ids), np.array(batch_ids), vectors, max(versions))
