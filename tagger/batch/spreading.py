"""How tags travel within a batch: to photos of the same thing, or to the whole occasion.

Shapes: m photos to tag, T tags.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tagger.arrays import Booleans, Floats, Integers
from tagger.inverted_file import InvertedFile, features_of
from tagger.photos import Photo
from tagger.similarity import Similarity, same_thing
from tagger.words.kinds import Kinds

# Before an owner's habits are known: the chance that one photo's tag holds for its whole batch.
_OCCASION_GUESS, _OTHER_GUESS = 0.5, 0.05
# In photos: what that guess counts against an owner's other batches, and what those count
# against this one. No batch counts for more, or one wedding would make a habit.
_WEIGHT = 2.0
_RECENT_BATCHES = 40
_UNRELATED = 0.2  # a likeness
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

    def tagged_in(batch: int) -> tuple[Integers, Floats, Booleans]:
        rows = np.flatnonzero((history.batches == batch) & history.tagged)
        looks = similarity.distinctive(history.features[rows])
        return history.ids[rows], looks, typed[rows].toarray() > 0

    batches, sizes = np.unique(history.batches[history.tagged], return_counts=True)
    wanted = np.intersect1d(batch_of, history.batches[typed.indptr[1:] > typed.indptr[:-1]])
    telling = batches[sizes > 1]
    repeats = {
        batch: _repeats(*tagged_in(batch)[1:], kinds)
        for batch in np.union1d(telling[-_RECENT_BATCHES:], np.intersect1d(telling, wanted))
    }
    recent = {batch: _by_kind(repeats[batch], kinds) for batch in telling[-_RECENT_BATCHES:]}
    overall = sum(recent.values(), np.zeros((2, shape[1])))
    guess = np.where(kinds.occasion, _OCCASION_GUESS, _OTHER_GUESS)
    for batch in wanted:
        habit = _updated(guess, overall - recent.get(batch, 0))
        everywhere = _updated(habit, repeats[batch]) if batch in repeats else habit
        everywhere[kinds.descriptive & ~kinds.occasion] = 0
        members = np.flatnonzero(batch_of == batch)
        ids, looks, has = tagged_in(batch)
        alike = similarity.distinctive(features_of(photos[i] for i in members.tolist())) @ looks.T
        alike[id_of[members, None] == ids] = -1  # A photo is no evidence for its own tags.
        for tag in np.flatnonzero(has.any(axis=0)):
            sources = alike[:, has[:, tag]]
            confidence = np.maximum(same_thing(sources.max(axis=1)), everywhere[tag])
            result.confidence[members, tag] = _AT_MOST * confidence
            result.from_photo[members, tag] = ids[has[:, tag]][sources.argmax(axis=1)]
    return result


def _repeats(looks: Floats, has: Booleans, kinds: Kinds) -> Floats:
    """(2, T): how often a batch's tagged photos repeat each tag, and how often they could have.

    Three photos of one dog that all say "Rex" do not show that it holds for the whole day, so
    unless a word names an occasion, only unrelated photos count.
    """
    counts = has.sum(axis=0)
    unrelated = expit(30 * (_UNRELATED - looks @ looks.T)) @ has
    weights = np.where(kinds.occasion, counts - has, unrelated) / np.maximum(counts, 1)
    return np.array([(weights * has).sum(axis=0), weights.sum(axis=0)])


def _by_kind(repeats: Floats, kinds: Kinds) -> Floats:
    """For each tag, one batch's `repeats` of all the tags of its kind."""
    pooled = np.zeros_like(repeats)
    for kind in (kinds.occasion, kinds.opaque):
        total = repeats[:, kind].sum(axis=1, keepdims=True)
        pooled[:, kind] = total / max(total[1, 0] / _WEIGHT, 1)
    return pooled


def _updated(chance: Floats, repeats: Floats) -> Floats:
    return (repeats[0] + _WEIGHT * chance) / (repeats[1] + _WEIGHT)
