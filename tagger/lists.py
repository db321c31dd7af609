"""From a photo's scores to its ranked list."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagger.arrays import Floats, Integers
from tagger.batch.graphs import batch_lexicons
from tagger.photos import Photo
from tagger.ranking import CONFIDENT, MAX_TAGS, NEGLIGIBLE, Ranking, priority
from tagger.scores import Columns, Scores

DEPTH = 128
# The length of each stage's own list.
LEADING = 12
# So that an owner's many unlikely words do not crowd out those that they never type.
_LEAST_INTEREST = 0.03


class StageScores(NamedTuple):
    """Each is (m, K). The index keeps their leading tags beside the final list."""

    afsvm: Floats
    personal: Floats


def to_lists(
    photos: Sequence[Photo], columns: Columns, scores: Scores, interest: Floats, stages: StageScores
) -> list[Ranking]:
    """Each photo's list, given its owner's `interest` (m, K). Typed tags are always on it."""

    def named(chosen: Integers) -> list[str]:
        return [columns.keys[column] for column in chosen.tolist()]

    lexicons = batch_lexicons(photos)
    rankings = []
    for row, photo in enumerate(photos):
        typed = columns.of(sorted(photo.typed))
        confidence = scores.confidence[row]
        order = priority(confidence, interest[row])
        # What is likely stays on the list, however little its owner cares for the word.
        claims = confidence * (interest[row] + _LEAST_INTEREST) + (confidence >= CONFIDENT)
        claims[confidence < NEGLIGIBLE] = claims[typed] = 0
        inferred = _best(claims, max(DEPTH - len(typed), DEPTH // 4))
        listed = np.concatenate([typed, inferred])[:MAX_TAGS]
        listed = listed[np.argsort(-order[listed], kind="stable")]
        tags = [
            scores.tag(row, column, columns.keys[column], weight)
            for column, weight in zip(listed.tolist(), interest[row, listed].tolist(), strict=True)
        ]
        tags = [
            t._replace(source="owner", from_photo=None) if t.key in photo.typed else t for t in tags
        ]
        afsvm, personal = (_best(each[row], LEADING) for each in stages)
        probabilities = dict(zip(named(afsvm), stages.afsvm[row, afsvm].tolist(), strict=True))
        lexicon = columns.of(lexicons[photo.batch])
        refined = lexicon[_best(confidence[lexicon], LEADING)]
        rankings.append(Ranking(tags, probabilities, named(refined), named(personal)))
    return rankings


def _best(scores: Floats, most: int) -> Integers:
    """The columns of the highest positive scores, best first."""
    columns = np.flatnonzero(scores > 0)
    if len(columns) > most:
        columns = columns[np.argpartition(-scores[columns], most)[:most]]
    return columns[np.argsort(-scores[columns], kind="stable")]
