"""Finds the photos whose features lie nearest to a vector."""

import threading
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from indexer.catalog import batches, facts, vectors, visible
from indexer.catalog.database import Catalog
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

    def seen_by(self, viewer: str | None, targets: Floats, most: int) -> dict[int, float]:
        """{id: cosine} of the photos nearest to any of `targets` (k, d)."""
        if viewer is None:
            return self._nearest(targets, most)
        with self._catalog.reading() as connection:
            seen = visible.batch_ids(connection, viewer)
            withheld = visible.withheld_in_seen_batches(connection, viewer)
        return self._nearest(targets, most, seen, withheld)

    def owned_by(self, owner: str, targets: Floats, most: int) -> dict[int, float]:
        with self._catalog.reading() as connection:
            own = batches.ids_of(connection, owner)
        return self._nearest(targets, most, own)

    def _nearest(
        self,
        targets: Floats,
        most: int,
        batch_ids: Collection[int] | None = None,
        without: Collection[int] = (),
    ) -> dict[int, float]:
        blocks = self._current()
        if not blocks:
            return {}
        columns = targets.T.astype(np.float32)
        cosines = np.concatenate(
            [(each.codes.astype(np.float32) @ columns).max(1) * each.scales for each in blocks]
        )
        ids = np.concatenate([block.ids for block in blocks])
        if batch_ids is not None:
            allowed = np.isin(np.concatenate([block.batches for block in blocks]), list(batch_ids))
            allowed &= ~np.isin(ids, list(without))
            ids, cosines = ids[allowed], cosines[allowed]
        best = np.argpartition(-cosines, most)[:most] if len(ids) > most else slice(None)
        return dict(zip(ids[best].tolist(), cosines[best].tolist(), strict=True))

    def _current(self) -> list[_Block]:
        with self._lock, self._catalog.reading() as connection:
            encoder = facts.get(connection, "encoder")["name"]
            if encoder != self._encoder:
                self._blocks, self._encoder, self._version = [], encoder, 0
            blocks, version = [], self._version
            for chunk in vectors.stored_since(connection, encoder, self._version, _BLOCK):
                blocks.append(_Block(chunk.ids, chunk.batch_ids, *_quantize(chunk.vectors)))
                version = max(version, chunk.version)
            if blocks:
                self._blocks, self._version = _merged(self._blocks, blocks), version
            return self._blocks


def _quantize(exact: Floats) -> tuple[Integers, Floats]:
    scales = np.maximum(np.abs(exact).max(1), 1e-9) / 127
    return np.rint(exact / scales[:, None]).astype(np.int8), scales


def _merged(old: list[_Block], new: list[_Block]) -> list[_Block]:
    """The old blocks without the photos that were encoded again, then the new ones."""
    replaced = np.concatenate([block.ids for block in new])
    kept = [block.without(replaced) for block in old]
    if kept and len(kept[-1].ids) + len(new[0].ids) <= _BLOCK:
        new[0] = _Block._make(map(np.concatenate, zip(kept.pop(), new[0], strict=True)))
    return kept + new
