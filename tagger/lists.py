"""From a photo's scores to its ranked list."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagger.arrays import Floats, Integers
from tagger.photos import Photo
from tagger.ranking import CONFIDENT, MAX_TAGS, RankedTag, Ranking, Source
from tagger.scores import SOURCES, Columns, Scores

DEPTH = 100
# The length of each stage's own list.
LEADING = 12
_NEGLIGIBLE = 1e-3


class StageScores(NamedTuple):
    """Each is (m, K). The index keeps their leading tags beside the final list."""

    afsvm: Floats
    refined: Floats
    personal: Floats


def to_lists(
    photos: Sequence[Photo], columns: Columns, scores: Scores, priority: Floats, stages: StageScores
) -> list[Ranking]:
    """Each photo's list, in order of `priority` (m, K). Typed tags are always on it."""

    def named(chosen: Integers) -> list[str]:
        return [columns.keys[column] for column in chosen.tolist()]

    rankings = []
    for row, photo in enumerate(photos):
        typed = columns.of(sorted(photo.typed))
        confidence, order = scores.confidence[row], priority[row]
        # A search must find a confident tag, however little its owner cares for the word.
        claims = order + order.max(initial=0) * (confidence >= CONFIDENT)
        claims[confidence <= _NEGLIGIBLE] = claims[typed] = 0
        inferred = _best(claims, max(DEPTH - len(typed), DEPTH // 4))
        listed = np.concatenate([typed, inferred])[:MAX_TAGS]
        listed = listed[np.argsort(-order[listed], kind="stable")]
        keys, codes = named(listed), scores.source[row, listed].tolist()
        sources: list[Source] = [
            "owner" if k in photo.typed else SOURCES[c] for k, c in zip(keys, codes, strict=True)
        ]
        origins = zip(scores.from_photo[row, listed].tolist(), sources, strict=True)
        from_photos = [id if source == "batch" else None for id, source in origins]
        afsvm, refined, personal = (_best(each[row], LEADING) for each in stages)
        tags = list(map(RankedTag, keys, confidence[listed].tolist(), sources, from_photos))
        probabilities = dict(zip(named(afsvm), stages.afsvm[row, afsvm].tolist(), strict=True))
        rankings.append(Ranking(tags, probabilities, named(refined), named(personal)))
    return rankings


def _best(scores: Floats, most: int) -> Integers:
    """The columns of the highest positive scores, best first."""
    columns = np.flatnonzero(scores > 0)
    if len(columns) > most:
        columns = columns[np.argpartition(-scores[columns], most)[:most]]
    return columns[np.argsort(-scores[columns], kind="stable")]
