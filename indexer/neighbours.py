"""Finds the photos whose features lie nearest to a vector."""

import threading
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from sqlalchemy import select

from indexer.catalog import facts
from indexer.catalog.database import Catalog
from indexer.catalog.examples import STORED
from indexer.catalog.tables import features, photos
from tagger.arrays import Floats, Integers

# A block this size stays in the processor's cache while it is widened and multiplied.
_BLOCK = 512


class _Block(NamedTuple):
    ids: Integers
    batches: Integers
    codes: Integers  # (n, d) int8
    scales: Floats  # (n,); a row's vector is its code times its scale

    def without(self, ids: Integers) -> "_Block":
        kept = ~np.isin(self.ids, ids)
        return (
            self
            if kept.all()
            else _Block(self.ids[kept], self.batches[kept], self.codes[kept], self.scales[kept])
        )


class Neighbours:
    """Keeps every photo's features in memory at one byte a value, and follows the catalog."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._lock = threading.Lock()
        self._blocks: list[_Block] = []
        self._encoder: str | None = None
        self._version = 0

    def nearest(
        self,
        vectors: Floats,
        most: int,
        batches: Collection[int] | None = None,
        without: Collection[int] = (),
    ) -> dict[int, float]:
        """{id: cosine} of the photos nearest to any of `vectors` (k, d), within `batches`."""
        blocks = self._current()
        if not blocks:
            return {}
        columns = vectors.T.astype(np.float32)
        cosines = np.concatenate(
            [(each.codes.astype(np.float32) @ columns).max(1) * each.scales for each in blocks]
        )
        ids = np.concatenate([block.ids for block in blocks])
        if batches is not None:
            allowed = np.isin(np.concatenate([block.batches for block in blocks]), list(batches))
            allowed &= ~np.isin(ids, list(without))
            ids, cosines = ids[allowed], cosines[allowed]
        best = np.argpartition(-cosines, most)[:most] if len(ids) > most else slice(None)
        return dict(zip(ids[best].tolist(), cosines[best].tolist(), strict=True))

    def _current(self) -> list[_Block]:
        with self._lock, self._catalog.reading() as connection:
            encoder = facts.get(connection, "encoder")["name"]
            if encoder != self._encoder:
                self._blocks, self._encoder, self._version = [], encoder, 0
            newer = (
                select(photos.c.id, photos.c.batch_id, features.c.version, features.c.vector)
                .join(features)
                .where(features.c.version > self._version, features.c.encoder == encoder)
                .where(photos.c.standing != "reference")
            )
            blocks, version = [], self._version
            for rows in connection.execute(newer.execution_options(yield_per=_BLOCK)).partitions():
                ids, batches, versions, vectors = zip(*rows, strict=True)
                blocks.append(_Block(np.array(ids), np.array(batches), *_quantize(vectors)))
                version = max(version, *versions)
            if blocks:
                self._blocks, self._version = _merged(self._blocks, blocks), version
            return self._blocks


def _quantize(stored: Collection[bytes]) -> tuple[Integers, Floats]:
    vectors = np.frombuffer(b"".join(stored), STORED).reshape(len(stored), -1).astype(np.float32)
    scales = np.maximum(np.abs(vectors).max(1), 1e-9) / 127
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


def _merged(old: list[_Block], new: list[_Block]) -> list[_Block]:
    """The old blocks without the photos that were encoded again, then the new ones."""
    replaced = np.concatenate([block.ids for block in new])
    kept = [block.without(replaced) for block in old]
    if kept and len(kept[-1].ids) + len(new[0].ids) <= _BLOCK:
        new[0] = _Block._make(map(np.concatenate, zip(kept.pop(), new[0], strict=True)))
    return kept + new
