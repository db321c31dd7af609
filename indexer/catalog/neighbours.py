"""Finds the photos whose features lie nearest to a vector: by pgvector, or else in memory."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from more_itertools import sliced
from sqlalchemy import ColumnElement, select

from indexer.catalog import facts, following, vector_index, vectors
from indexer.catalog.conditions import LISTED, photo_seen_by
from indexer.catalog.database import Catalog
from indexer.catalog.sql import select_among
from indexer.catalog.tables import photos
from tagger.arrays import Booleans, Floats, Integers

# Where a filter passes no more photos than this, comparing just those is quick, and exact.
_FEW = 12_000
# A block this size stays in the processor's cache while it is widened and multiplied.
_BLOCK = 512


class Neighbours:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._memory = catalog, _Memory(catalog)

    def seen_by(self, viewer: str | None, targets: Floats, most: int) -> dict[int, float]:
        """{id: cosine} of the photos nearest to any of `targets` (k, d)."""
        return self._nearest(photo_seen_by(viewer) & LISTED, targets, most)

    def owned_by(self, owner: str, targets: Floats, most: int) -> dict[int, float]:
        return self._nearest((photos.c.owner == owner) & LISTED, targets, most)

    def _nearest(
        self, allowed: ColumnElement[bool], targets: Floats, most: int
    ) -> dict[int, float]:
        passing = select(photos.c.id).where(allowed)
        with self._catalog.reading() as connection:
            some = connection.scalars(passing.limit(_FEW + 1)).all()
            are_all = len(some) <= _FEW
            if vector_index.is_full(connection, facts.get(connection, "encoder")["name"]):
                self._memory.clear()
                return vector_index.nearest(connection, allowed, targets, most, exact=are_all)
        ids, cosines = self._memory.scan(targets, some if are_all else None)
        found: dict[int, float] = {}
        with self._catalog.reading() as connection:
            for rows in sliced(np.argsort(-cosines).tolist(), most):
                best = dict(zip(ids[rows].tolist(), cosines[rows].tolist(), strict=True))
                passed = {id for (id,) in select_among(connection, passing, photos.c.id, best)}
                found |= {id: cosine for id, cosine in best.items() if id in passed}
                if len(found) >= most:
                    break
        return dict(list(found.items())[:most])


class _Block(NamedTuple):
    ids: Integers
    codes: Integers  # (n, d) int8
    scales: Floats  # (n,); a row's vector is its code times its scale

    def take(self, kept: Booleans) -> "_Block":
        return self if kept.all() else _Block(self.ids[kept], self.codes[kept], self.scales[kept])


class _Memory:
    """Keeps every photo's features at one byte a value, and follows the catalog."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._lock = catalog, threading.Lock()
        self.clear()

    def clear(self) -> None:
        with self._lock:
            self._blocks: list[_Block] = []
            self._encoder: str | None = None

    def scan(self, targets: Floats, among: Sequence[int] | None) -> tuple[Integers, Floats]:
        """Ids, and each one's highest cosine."""
        blocks, columns = self._current(), targets.T.astype(np.float32)
        if among is not None:
            blocks = _filtered(blocks, np.array(among, np.int64), keep=True)
        cosines = [(b.codes.astype(np.float32) @ columns).max(1) * b.scales for b in blocks]
        return _ids(blocks), np.concatenate([np.empty(0, np.float32), *cosines])

    def _current(self) -> list[_Block]:
        with self._lock, self._catalog.following() as (connection, mark):
            encoder = facts.get(connection, "encoder")["name"]
            if encoder != self._encoder:
                self._blocks, self._encoder, self._mark = [], encoder, following.START
            chunks = vectors.stored_between(connection, encoder, self._mark, mark, _BLOCK)
            if new := [_Block(ids, *_quantize(exact)) for ids, exact in chunks]:
                self._blocks = _merged(self._blocks, new)
            self._mark = mark
            return self._blocks


def _quantize(exact: Floats) -> tuple[Integers, Floats]:
    scales = np.maximum(np.abs(exact).max(1), 1e-9) / 127
    return np.rint(exact / scales[:, None]).astype(np.int8), scales


def _ids(blocks: Sequence[_Block]) -> Integers:
    return np.concatenate([np.empty(0, np.int64), *(block.ids for block in blocks)])


def _filtered(blocks: Sequence[_Block], ids: Integers, *, keep: bool) -> list[_Block]:
    ends = np.cumsum([len(block.ids) for block in blocks], dtype=int)
    kept = np.split(np.isin(_ids(blocks), ids, invert=not keep), ends)
    return [block.take(rows) for block, rows in zip(blocks, kept, strict=False)]


def _merged(old: list[_Block], new: list[_Block]) -> list[_Block]:
    """The old blocks without the photos that were encoded again, then the new ones."""
    kept = _filtered(old, _ids(new), keep=False)
    if kept and len(kept[-1].ids) + len(new[0].ids) <= _BLOCK:
        new[0] = _Block._make(map(np.concatenate, zip(kept.pop(), new[0], strict=True)))
    return kept + new
