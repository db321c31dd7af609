"""How tags travel within a batch: to photos of the same thing, or to the whole occasion.

Shapes: m photos to tag, T tags.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagger.arrays import Floats, Integers
from tagger.inverted_file import InvertedFile, features_of
from tagger.photos import Photo
from tagger.similarity import Similarity, same_shot, same_thing
from tagger.words.kinds import Kinds

# Before an owner's habits are known: the chance that one photo's occasion is its whole batch's.
_GUESS = 0.5
# In photos: what that guess counts against an owner's other batches, and what those count
# against this one. No batch counts for more, or one wedding would make a habit.
_WEIGHT = 2.0
_RECENT_BATCHES = 40
_AT_MOST = 0.97


class Spread(NamedTuple):
    confidence: Floats  # (m, T)
    from_photo: Integers  # (m, T): the id of the most similar photo that has the tag, or -1


def spread(
    photos: Sequence[Photo], history: InvertedFile, kinds: Kinds, similarity: Similarity
) -> Spread:
    shape = len(photos), len(history.keys)
    result = Spread(np.zeros(shape, np.float32), np.full(shape, -1))
    id_of, batch_of = np.array([(photo.id, photo.batch) for photo in photos]).T
    typed = history.typed.tocsr()

    def tagged_in(batch: int) -> Integers:
        return np.flatnonzero((history.batches == batch) & history.tagged)

    def repeats(batch: int) -> Floats:
        """(2, T): how often the batch's other tagged photos repeat each occasion, and could."""
        rows = tagged_in(batch)
        counts = typed[rows].sum(axis=0) * kinds.occasion
        return np.array([(counts - 1).clip(0), (counts > 0) * (len(rows) - 1)])

    batches, sizes = np.unique(history.batches[history.tagged], return_counts=True)
    totals = {batch: repeats(batch).sum(axis=1) for batch in batches[sizes > 1][-_RECENT_BATCHES:]}
    recent = {batch: total / max(total[1] / _WEIGHT, 1) for batch, total in totals.items()}
    overall = sum(recent.values(), np.zeros(2))
    for batch in np.intersect1d(batch_of, history.batches[np.diff(typed.indptr) > 0]):
        members, rows = np.flatnonzero(batch_of == batch), tagged_in(batch)
        habit = _updated(_GUESS, overall - recent.get(batch, 0))
        everywhere = (
            _updated(habit, repeats(batch)) * kinds.occasion * photos[members[0]].one_occasion
        )
        ids, has = history.ids[rows], typed[rows].toarray() > 0
        looks = similarity.distinctive(features_of(photos[i] for i in members.tolist()))
        alike = looks @ similarity.distinctive(history.features[rows]).T
        alike[id_of[members, None] == ids] = -1  # A photo is no evidence for its own tags.
        for tag in np.flatnonzero(has.any(axis=0)):
            sources = alike[:, has[:, tag]]
            nearest = sources.max(axis=1)
            same = (same_shot if kinds.person[tag] else same_thing)(nearest)
            same *= similarity.beats_chance(nearest)
            result.confidence[members, tag] = _AT_MOST * np.maximum(same, everywhere[tag])
            result.from_photo[members, tag] = ids[has[:, tag]][sources.argmax(axis=1)]
    return result


def _updated(chance: Floats | float, repeats: Floats) -> Floats:
    return (repeats[0] + _WEIGHT * chance) / (repeats[1] + _WEIGHT)
