"""Reads the index that the first release built, for as long as its successor is being filled."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.search.embedded.database import PHOTO
from indexer.search.embedded.snapshot import Integers, Mask, Snapshot

FORMAT = 2
_ADDED_SINCE = ("missing", "rating")


class ReleasedSnapshot(Snapshot):
    """It cannot tell private words from common ones, so no photo in it counts as shared."""

    layout = np.dtype([field for field in PHOTO.descr if field[0] not in _ADDED_SINCE])

    def column(self, name: str) -> NDArray[Any]:
        absent = name in (*_ADDED_SINCE, "shared")
        return np.zeros_like(super().column("shared")) if absent else super().column(name)

    def postings(self, db: Connection, terms: Sequence[int]) -> tuple[Integers, NDArray[np.void]]:
        """Its terms lack the bit that marks a private tag."""
        return super().postings(db, [term >> 2 << 1 | term & 1 for term in terms if not term & 2])

    def word_ids(self, db: Connection, word: str) -> list[int]:
        return []

    def count_tags(self, db: Connection, chosen: Mask, own: Mask) -> Integers:
        return self._shown_on(db, chosen)
