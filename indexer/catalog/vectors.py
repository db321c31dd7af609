"""Each photo's features, as they are stored."""

from collections.abc import Iterator, Mapping

import numpy as np
from sqlalchemy import Connection, select

from indexer.catalog import facts, vector_index
from indexer.catalog.following import Mark, between
from indexer.catalog.sql import upsert
from indexer.catalog.tables import features, photos
from tagger.arrays import Floats, Integers
from tagger.encoders.interface import Encoded

# Half precision halves the catalog, and its error is far below the encoder's own.
_STORED = np.dtype("<f2")


def store(connection: Connection, encoder: str, encoded: Mapping[int, Encoded]) -> None:
    same = {"encoder": encoder, "version": facts.tick(connection)}
    rows = [
        {**same, "photo_id": id, "vector": whole.astype(_STORED).tobytes(), "regions": regions}
        for id, (whole, regions) in encoded.items()
    ]
    upsert(connection, features, rows)
    facts.increase(connection, "photos", len(rows))
    if (index := vector_index.state(connection)) and index.encoder == encoder:
        wholes = {id: each.whole for id, each in encoded.items()}
        vector_index.insert(connection, wholes, replace=True)


def unpack(stored: bytes) -> Floats:
    return np.frombuffer(stored, _STORED).astype(np.float32)


def after(connection: Connection, encoder: str, id: int, most: int) -> dict[int, Floats]:
    query = select(features.c.photo_id, features.c.vector).filter_by(encoder=encoder)
    query = query.where(features.c.photo_id > id).order_by(features.c.photo_id).limit(most)
    return {id: unpack(stored) for id, stored in connection.execute(query)}


def stored_between(
    connection: Connection, encoder: str, earlier: Mark, later: Mark, size: int
) -> Iterator[tuple[Integers, Floats]]:
    """Ids and vectors in chunks of `size` photos, without those of reference collections."""
    newer = (
        select(photos.c.id, features.c.vector)
        .join(features)
        .where(between(features.c.version, earlier, later), features.c.encoder == encoder)
        .where(photos.c.standing != "reference")
    )
    for rows in connection.execute(newer.execution_options(yield_per=size)).partitions():
        ids, stored = zip(*rows, strict=True)
        yield np.array(ids), unpack(b"".join(stored)).reshape(len(ids), -1)
