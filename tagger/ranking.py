"""What the tagger says about a photo. Free of NumPy, so that a search starts quickly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Source = Literal["owner", "batch", "visual", "personal"]

# Tags at this confidence or above are shown on a page and returned by a default search.
CONFIDENT = 0.7
# Both search engines hold 256 − τ + 1/n exactly up to this depth.
MAX_TAGS = 255


class RankedTag(NamedTuple):
    key: str
    confidence: float
    source: Source
    # For the source "batch": the photo that the tag came from.
    from_photo: int | None = None

    @property
    def confident(self) -> bool:
        return self.source == "owner" or self.confidence >= CONFIDENT


@dataclass(frozen=True, slots=True)
class Ranking:
    """A photo's final list, best first, beside the leading tags of each stage that led to it."""

    tags: Sequence[RankedTag]
    afsvm: Mapping[str, float]
    refined: Sequence[str]
    personal: Sequence[str]


def relevance(rank: int, length: int) -> float:
    """−τ + 1/n, Eq. 5 of Chen et al., for the tag at 1-based `rank` in a list of `length`."""
    return -rank + 1 / length
