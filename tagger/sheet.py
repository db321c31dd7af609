"""One owner's photos by all the words that they may be given, as the stages fill it in."""

from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

import numpy as np

from tagger.arrays import Floats, Integers
from tagger.photos import Photo
from tagger.ranking import CONFIDENT, MAX_TAGS, RankedTag, Ranking, Source

DEPTH = 100
# Of each stage's own list.
LEADING = 12
_NEGLIGIBLE = 1e-3
_SOURCES: tuple[Source, ...] = get_args(Source)


class Sheet:
    """Each matrix is (photos, keys)."""

    def __init__(
        self, photos: Sequence[Photo], known: Mapping[str, int], own: Iterable[str], seen: Floats
    ) -> None:
        """`seen` has a column for each of the `known` words. The owner's `own` words follow."""
        self.photos, self._known = photos, known
        others = [key for key in own if key not in known]
        self._others = {key: column for column, key in enumerate(others, len(known))}
        self.keys = [*known, *others]
        self.confidence = self.widened(seen)
        self.source = np.full(self.confidence.shape, _SOURCES.index("visual"), np.int8)
        self.from_photo = np.zeros(self.confidence.shape, int)
        self.afsvm, self.refined, self.personal = np.zeros((3, *self.confidence.shape), np.float32)

    def widened(self, known: Floats) -> Floats:
        zeros = np.zeros((*known.shape[:-1], len(self._others)), known.dtype)
        return np.concatenate([known, zeros], axis=-1)

    def columns(self, keys: Iterable[str]) -> Integers:
        return np.array(
            [self._known[k] if k in self._known else self._others[k] for k in keys], int
        )

    def raise_to(self, columns: Integers, confidence: Floats, source: Source) -> None:
        """A stage gets the credit for each tag that it makes surer, unless it was sure before."""
        before = self.confidence[:, columns]
        credited = (confidence > before) & (before < CONFIDENT)
        self.source[:, columns] = np.where(
            credited, _SOURCES.index(source), self.source[:, columns]
        )
        self.confidence[:, columns] = np.maximum(before, confidence)

    def ranking(self, row: int, priority: Floats) -> Ranking:
        """The photo's list, in order of `priority` (keys,). Typed tags are always on it."""
        photo, confidence = self.photos[row], self.confidence[row]
        typed = self.columns(sorted(photo.typed))
        candidates = np.where(confidence > _NEGLIGIBLE, priority, 0)
        candidates[typed] = 0
        # A confident tag must be found by a search, however little its owner cares for the word.
        inferred = _best(
            candidates * np.where(confidence >= CONFIDENT, 1e3, 1),
            max(DEPTH - len(typed), DEPTH // 4),
        )
        listed = np.concatenate([typed, inferred])[:MAX_TAGS]
        listed = listed[np.argsort(-priority[listed], kind="stable")]
        source = self.source[row].copy()
        source[typed] = _SOURCES.index("owner")
        parts = listed, confidence[listed], source[listed], self.from_photo[row, listed]
        tags = [
            RankedTag(
                self.keys[column],
                sure,
                _SOURCES[kind],
                origin if _SOURCES[kind] == "batch" else None,
            )
            for column, sure, kind, origin in zip(*(part.tolist() for part in parts), strict=True)
        ]
        afsvm, refined, personal = (
            _best(scores[row], LEADING).tolist()
            for scores in (self.afsvm, self.refined, self.personal)
        )
        return Ranking(
            tags,
            {self.keys[column]: float(self.afsvm[row, column]) for column in afsvm},
            [self.keys[column] for column in refined],
            [self.keys[column] for column in personal],
        )


def _best(scores: Floats, most: int) -> Integers:
    """The columns of the highest positive scores, best first."""
    columns = np.flatnonzero(scores > 0)
    if len(columns) > most:
        columns = columns[np.argpartition(-scores[columns], most)[:most]]
    return columns[np.argsort(-scores[columns], kind="stable")]
