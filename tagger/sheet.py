"""One owner's photos by all the words that they may be given, as the stages fill it in."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from tagger.arrays import Floats, Integers
from tagger.photos import Photo
from tagger.ranking import CONFIDENT, MAX_TAGS, RankedTag, Ranking, Source

DEPTH = 100
# The length of each stage's own list.
LEADING = 12
_NEGLIGIBLE = 1e-3
_PRESUMED_AT_MOST = 0.5
_SOURCES: tuple[Source, ...] = get_args(Source)


class Sheet:
    """Each matrix is (photos, keys). The keys are the `known` words, and then the owner's `own`."""

    def __init__(self, photos: Sequence[Photo], known: Mapping[str, int], own: Iterable[str]):
        self.photos, self._known = photos, known
        others = [key for key in own if key not in known]
        self._others = {key: column for column, key in enumerate(others, len(known))}
        self.keys = [*known, *others]
        shape = len(photos), len(self.keys)
        self.confidence, self.afsvm, self.refined, self.personal = np.zeros((4, *shape), np.float32)
        self.from_photo = np.full(shape, -1)
        self._source = np.full(shape, _SOURCES.index("visual"), np.int8)

    def columns(self, keys: Iterable[str]) -> Integers:
        known, others = self._known, self._others
        return np.array([known[key] if key in known else others[key] for key in keys], int)

    def widened(self, known: NDArray[Any], others: float) -> NDArray[Any]:
        """A value for each key, from those for the known words."""
        return np.concatenate([known, np.full(len(self._others), others, known.dtype)])

    def raise_to(self, columns: Integers, confidence: Floats, source: Source) -> None:
        """A stage gets the credit for each tag that it makes surer, unless it was sure before."""
        before = self.confidence[:, columns]
        credited = (confidence > before) & (before < CONFIDENT)
        self._source[:, columns] = np.where(
            credited, _SOURCES.index(source), self._source[:, columns]
        )
        self.confidence[:, columns] = np.maximum(before, confidence)

    def presume(self, columns: Integers) -> None:
        """Where the pixels say little, the personalized score makes a tag possible, never sure."""
        self.raise_to(columns, _PRESUMED_AT_MOST * self.personal[:, columns].clip(0, 1), "personal")

    def withhold(self, rows: int | slice, columns: Integers) -> None:
        for scores in (self.confidence, self.afsvm, self.refined, self.personal):
            scores[rows, columns] = 0

    def ranking(self, row: int, priority: Floats) -> Ranking:
        """The photo's list, in order of `priority` (keys,). Typed tags are always on it."""
        typed = self.columns(sorted(self.photos[row].typed))
        confidence = self.confidence[row]
        # A search must find a confident tag, however little its owner cares for the word.
        claims = np.where(
            confidence > _NEGLIGIBLE,
            priority + priority.max(initial=0) * (confidence >= CONFIDENT),
            0,
        )
        claims[typed] = 0
        inferred = _best(claims, max(DEPTH - len(typed), DEPTH // 4))
        listed = np.concatenate([typed, inferred])[:MAX_TAGS]
        listed = listed[np.argsort(-priority[listed], kind="stable")]
        self._source[row, typed] = _SOURCES.index("owner")
        keys = self._named(listed)
        sources = [_SOURCES[code] for code in self._source[row, listed].tolist()]
        origins = zip(self.from_photo[row, listed].tolist(), sources, strict=True)
        from_photos = [id if source == "batch" else None for id, source in origins]
        afsvm = _best(self.afsvm[row], LEADING)
        return Ranking(
            list(map(RankedTag, keys, confidence[listed].tolist(), sources, from_photos)),
            dict(zip(self._named(afsvm), self.afsvm[row, afsvm].tolist(), strict=True)),
            self._named(_best(self.refined[row], LEADING)),
            self._named(_best(self.personal[row], LEADING)),
        )

    def _named(self, columns: Integers) -> list[str]:
        return [self.keys[column] for column in columns.tolist()]


def _best(scores: Floats, most: int) -> Integers:
    """The columns of the highest positive scores, best first."""
    columns = np.flatnonzero(scores > 0)
    if len(columns) > most:
        columns = columns[np.argpartition(-scores[columns], most)[:most]]
    return columns[np.argsort(-scores[columns], kind="stable")]
