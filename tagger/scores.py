"""What the stages have made of some photos so far. Shapes: m photos, K words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import NDArray

from tagger.arrays import Booleans, Floats, Integers
from tagger.ranking import CONFIDENT, RankedTag, Source

SOURCES: tuple[Source, ...] = get_args(Source)


class Columns:
    """The words that are scored, each with its column."""

    def __init__(self, keys: Iterable[str]) -> None:
        self.keys: Sequence[str] = list(dict.fromkeys(keys))
        self._columns = {key: column for column, key in enumerate(self.keys)}

    def __len__(self) -> int:
        return len(self.keys)

    def of(self, keys: Iterable[str]) -> Integers:
        return np.array([self._columns[key] for key in keys], int)

    def marked(self, tag_sets: Sequence[Iterable[str]]) -> Booleans:
        """(len(tag_sets), K)."""
        marks = np.zeros((len(tag_sets), len(self)), bool)
        for row, keys in zip(marks, tag_sets, strict=True):
            row[self.of(keys)] = True
        return marks

    def padded(self, first: NDArray[Any], rest: float = 0) -> NDArray[Any]:
        """(..., K), from values for the first columns."""
        widths = [(0, 0)] * (first.ndim - 1) + [(0, len(self) - first.shape[-1])]
        return np.pad(first, widths, constant_values=rest)


@dataclass(frozen=True)
class Scores:
    confidence: Floats  # (m, K)
    source: Integers  # (m, K), a position in `SOURCES`
    from_photo: Integers  # (m, K): for the source "batch", the id of the photo that has the tag

    @classmethod
    def visual(cls, confidence: Floats) -> Self:
        source = np.full(confidence.shape, SOURCES.index("visual"), np.int8)
        return cls(confidence, source, np.full(confidence.shape, -1))

    def raised(self, confidence: Floats, source: Source) -> Self:
        """A stage gets the credit for each tag that it makes surer, unless it was sure before."""
        credited = (confidence > self.confidence) & (self.confidence < CONFIDENT)
        return replace(
            self,
            confidence=np.maximum(self.confidence, confidence).astype(np.float32),
            source=np.where(credited, SOURCES.index(source), self.source),
        )

    def tag(self, row: int, column: int, key: str, interest: float = 1.0) -> RankedTag:
        source = SOURCES[self.source.item(row, column)]
        lender = self.from_photo.item(row, column) if source == "batch" else None
        return RankedTag(key, self.confidence.item(row, column), source, lender, interest)

    def take(self, columns: Integers) -> Self:
        return type(self)(*(each[:, columns] for each in vars(self).values()))

    def put(self, columns: Integers, part: "Scores") -> Self:
        merged = [each.copy() for each in vars(self).values()]
        for whole, values in zip(merged, vars(part).values(), strict=True):
            whole[:, columns] = values
        return type(self)(*merged)
