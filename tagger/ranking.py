"""A photo's ranked tags, and the rule that orders them. Free of NumPy, for a quick start."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self, TypeVar

from tagger.words.vocabulary import twins

Source = Literal["owner", "batch", "visual", "personal"]
Numbers = TypeVar("Numbers", float, Any)

# Tags at this confidence or above are shown on a page and returned by a default search.
CONFIDENT = 0.7
# A phrase is a possible match from this confidence on.
POSSIBLE = 0.02
# Below this, a tag is on no list.
NEGLIGIBLE = 1e-3
# Both search engines hold 256 − τ + 1/n exactly up to this depth.
MAX_TAGS = 255


def priority(confidence: Numbers, interest: Numbers) -> Numbers:
    """What a list is ordered by: a tag's odds of being right, times its owner's interest."""
    return confidence / (1.02 - confidence) * interest


def relevance(rank: int, length: int) -> float:
    """−τ + 1/n, Eq. 5 of Chen et al., for the tag at 1-based `rank` in a list of `length`."""
    return -rank + 1 / length


class RankedTag(NamedTuple):
    key: str
    confidence: float
    source: Source
    # For the source "batch": the photo that the tag came from.
    from_photo: int | None = None
    # At most 1, which a word has until its batch is ranked with it.
    interest: float = 1.0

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

    def find(self, key: str) -> RankedTag | None:
        """The tag, or a twin of it."""
        return next((tag for tag in self.tags if tag.key in twins(key)), None)

    def moved(self, tag: RankedTag) -> Self:
        """With one inferred tag at the place that its new confidence earns."""
        before = self.find(tag.key) or tag
        if before.source == "owner":
            return self
        others = [other for other in self.tags if other.key not in twins(tag.key)]
        if tag.confidence < NEGLIGIBLE:
            return replace(self, tags=others)
        return replace(self, tags=_placed(tag._replace(interest=before.interest), others))

    def corrected(self, typed: Sequence[str], removed: Set[str]) -> Self:
        """With what people said put in at once, until its batch is ranked again."""
        wrong = {twin for key in removed for twin in twins(key)}
        decided = wrong.union(*map(twins, typed))
        tags = [
            tag
            for tag in self.tags
            if (tag.key in typed if tag.source == "owner" else tag.key not in decided)
        ]
        listed = {tag.key for tag in tags}
        for key in reversed([key for key in typed if key not in listed]):
            tags = _placed(RankedTag(key, 1.0, "owner"), tags)
        return type(self)(
            tags,
            {key: value for key, value in self.afsvm.items() if key not in wrong},
            [key for key in self.refined if key not in wrong],
            [key for key in self.personal if key not in wrong],
        )


def _placed(tag: RankedTag, others: Sequence[RankedTag]) -> list[RankedTag]:
    own = priority(tag.confidence, tag.interest)
    ahead = (priority(other.confidence, other.interest) > own for other in others)
    place = next((place for place, leads in enumerate(ahead) if not leads), len(others))
    return [*others[:place], tag, *others[place:]][:MAX_TAGS]
