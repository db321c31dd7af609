"""What a process keeps in memory between searches: a few numbers a photo, and no posting lists."""

import json
from collections.abc import Iterable, Sequence
from itertools import accumulate
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.search.embedded.database import PHOTO, POSTING, SHOWN, digest, posting_id

Mask = NDArray[np.bool_]
Integers = NDArray[np.integer[Any]]
_Blobs = dict[int, bytes]


class Snapshot:
    """The photos of some segments, laid end to end. A photo's place in that line is its slot."""

    layout = PHOTO

    def __init__(self, db: Connection, sizes: dict[int, int], older: "Snapshot | None") -> None:
        self.sizes = sizes
        self._starts = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
        self._photos: _Blobs = _read(db, "photos", sizes, older._photos if older else {})
        self._shown: _Blobs = older._shown if older else {}
        self._all_shown: tuple[Integers, Integers] | None = None
        self._photo_array = np.frombuffer(b"".join(self._photos.values()), self.layout)
        self._columns: dict[str, NDArray[Any]] = {}

    def column(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            self._columns[name] = self._photo_array[name].copy()
        return self._columns[name]

    def postings(self, db: Connection, terms: Sequence[int]) -> tuple[Integers, NDArray[np.void]]:
        """The slots and the postings of the terms, dead photos included."""
        ids = [posting_id(segment, term) for segment in self.sizes for term in terms]
        lists = db.execute(
            "SELECT id >> 32, data FROM postings WHERE id IN (SELECT value FROM json_each(?))",
            [json.dumps(ids)],
        ).fetchall()
        postings = np.frombuffer(b"".join(data for _, data in lists), POSTING)
        starts = np.repeat(
            np.array([self._starts[segment] for segment, _ in lists], np.intp),
            np.array([len(data) // POSTING.itemsize for _, data in lists], np.intp),
        )
        return starts + postings["row"], postings

    def word_ids(self, db: Connection, word: str) -> list[int]:
        return [id for (id,) in db.execute("SELECT id FROM words WHERE digest = ?", [digest(word)])]

    def count_tags(self, db: Connection, chosen: Mask, own: Mask) -> Integers:
        """For each tag id, how many of the chosen photos are confident of it.

        A private tag counts only on the photos in `own`.
        """
        mine, theirs = self._shown_on(db, chosen & own), self._shown_on(db, chosen & ~own)
        size = 2 * (max(len(mine), len(theirs)) // 2 + 1)
        mine, theirs = (np.pad(each, (0, size - len(each))) for each in (mine, theirs))
        return mine[::2] + mine[1::2] + theirs[::2]

    def _shown_on(self, db: Connection, chosen: Mask) -> Integers:
        """How often each value of SHOWN occurs on these photos."""
        if self._all_shown is None:
            self._shown = _read(db, "shown", self.sizes, self._shown)
            ends = self.column("shown").cumsum(dtype=np.intp)
            self._all_shown = np.frombuffer(b"".join(self._shown.values()), SHOWN), ends
        tags, ends = self._all_shown
        slots = np.flatnonzero(chosen)
        counts = self.column("shown")[slots].astype(np.intp)
        # The places of the chosen photos' runs of tags, one run after another.
        places = np.repeat(ends[slots] - counts.cumsum(), counts)
        places += np.arange(len(places))
        return np.bincount(tags.take(places))


def _read(db: Connection, table: str, segments: Iterable[int], known: _Blobs) -> _Blobs:
    select = f"SELECT data FROM {table} WHERE segment = ?"
    return {
        segment: known[segment] if segment in known else db.execute(select, [segment]).fetchone()[0]
        for segment in segments
    }
