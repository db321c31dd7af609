"""How tags travel within a batch: to photos of the same thing, or to the whole occasion.

Shapes: m photos to tag, T tags.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tagger.arrays import Booleans, Floats, Integers
from tagger.likeness import Likeness
from tagger.meanings import Meanings
from tagger.photos import Photo
from tagger.statements import Statements, features_of

# Two photos of a batch show the same thing from about this likeness on.
_SAME_THING = 0.6
# Before an owner's habits are known: the chance that one photo's tag holds for its whole batch.
_OCCASION_HABIT, _OTHER_HABIT = 0.35, 0.05
# That guess counts as this many photos, and an owner's habit as this many within a batch.
_GUESS_WEIGHT, _HABIT_WEIGHT = 2.0, 2.0
_RECENT_BATCHES = 40


class Carried(NamedTuple):
    confidence: Floats  # (m, T)
    from_photo: Integers  # (m, T): the id of the most similar photo that has the tag


def same_thing(likeness: Floats) -> Floats:
    return expit(20 * (likeness - _SAME_THING))


def carry(
    photos: Sequence[Photo], history: Statements, meanings: Meanings, likeness: Likeness
) -> Carried:
    shape = len(photos), len(history.keys)
    carried = Carried(np.zeros(shape, np.float32), np.zeros(shape, int))
    batch_of = np.array([photo.batch for photo in photos])
    typed = history.typed.tocsr()
    habit = _habit(history, meanings, likeness)
    for batch in np.intersect1d(batch_of, history.batches[history.tagged]):
        members = np.flatnonzero(batch_of == batch)
        rows = np.flatnonzero((history.batches == batch) & history.tagged)
        has = typed[rows].toarray() > 0
        kept, chances = _repeats(history.features[rows], has, meanings, likeness)
        everywhere = (kept + _HABIT_WEIGHT * habit) / (chances + _HABIT_WEIGHT)
        everywhere[meanings.descriptive & ~meanings.occasion] = 0
        alike = likeness.between(features_of(photos[i] for i in members), history.features[rows])
        for tag in np.flatnonzero(has.any(axis=0)):
            sources = alike[:, has[:, tag]]
            confidence = np.maximum(same_thing(sources.max(axis=1)), everywhere[tag])
            carried.confidence[members, tag] = 0.95 * confidence
            carried.from_photo[members, tag] = history.ids[rows][has[:, tag]][
                sources.argmax(axis=1)
            ]
    return carried


def _repeats(
    features: Floats, has: Booleans, meanings: Meanings, likeness: Likeness
) -> tuple[Floats, Floats]:
    """How often a batch's tagged photos repeat each tag, and how often they could: both (T,).

    Three photos of one dog that all say "Rex" do not show that it holds for the whole day, so
    unless a word names an occasion, only photos that differ count.
    """
    differ = expit(20 * (0.25 - likeness.between(features, features)))
    counts = np.maximum(has.sum(axis=0), 1)
    unlike = differ @ has / counts
    others = (has.sum(axis=0) - has) / counts
    weights = np.where(meanings.occasion, others, unlike)
    return (weights * has).sum(axis=0), weights.sum(axis=0)


def _habit(history: Statements, meanings: Meanings, likeness: Likeness) -> Floats:
    """(T,): how surely this owner puts a tag of each one's kind on all of a batch, if on any."""
    batches, sizes = np.unique(history.batches[history.tagged], return_counts=True)
    typed = history.typed.tocsr()
    kept, chances = np.zeros((2, len(history.keys)))
    for batch in batches[sizes > 1][-_RECENT_BATCHES:]:
        rows = np.flatnonzero((history.batches == batch) & history.tagged)
        repeats = _repeats(history.features[rows], typed[rows].toarray() > 0, meanings, likeness)
        # One huge batch is still only one instance of a habit.
        weight = 1 / np.maximum(repeats[1] / 3, 1)
        kept, chances = kept + weight * repeats[0], chances + weight * repeats[1]
    habit = np.zeros(len(history.keys))
    others = ~meanings.occasion & ~meanings.descriptive
    for kind, guess in [(meanings.occasion, _OCCASION_HABIT), (others, _OTHER_HABIT)]:
        habit[kind] = (kept[kind].sum() + _GUESS_WEIGHT * guess) / (
            chances[kind].sum() + _GUESS_WEIGHT
        )
    return habit
