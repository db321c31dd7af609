"""Teaching by example: what a few typed and removed tags say at once, with no training.

Shapes: m photos to judge, T tags.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from tagger.arrays import Booleans, Floats
from tagger.inverted_file import InvertedFile, features_of, tag_matrix
from tagger.photos import Photo
from tagger.similarity import Similarity

# How alike two photos of one thing are presumed to be, which counts as a quarter of a pair.
_PRESUMED, _PRESUMED_WEIGHT = 0.68, 0.5
# A burst's frames are more alike than a subject's other photos will be.
_MOST_COHERENT = 0.7
# Examples from one batch share its light and place. Beyond it, they must share more than that.
_COHERENT_BY_CHANCE = 0.22
# A mistake is similar to a removed one from this likeness on.
_SAME_MISTAKE = 0.35
_FEW = 10
# The coherence over which examples come to be taken for poses of one thing.
_POSES_FROM = (0.15, 0.3)
# The share of the examples' coherence that a photo's resemblance must reach.
_NEARLY = 0.75
_RIVALRY = 0.5


class Examples:
    """An owner's examples of each tag, and some photos' resemblance to them.

    Examples that are very alike teach a narrow thing, such as one dog, and varied ones a broad
    thing. A photo has the tag if it resembles the examples nearly as much as they resemble each
    other, which is their coherence.
    """

    def __init__(
        self, photos: Sequence[Photo], history: InvertedFile, similarity: Similarity
    ) -> None:
        self._history = history
        self._batches = np.array([photo.batch for photo in photos])
        self._looks = similarity.distinctive(features_of(photos))
        self._taught = similarity.distinctive(history.features)
        counts = history.counts.astype(np.float32)
        sums = history.typed.T @ self._taught
        lengths = np.linalg.norm(sums, axis=1)
        agreement = lengths**2 - counts + _PRESUMED_WEIGHT * _PRESUMED
        pairs = counts * (counts - 1) + _PRESUMED_WEIGHT
        self.coherence: Floats = np.clip(agreement / pairs, 1e-3, _MOST_COHERENT)
        # An example is judged by the others.
        itself = tag_matrix([photo.typed for photo in photos], history.keys).toarray()
        ids = np.array([photo.id for photo in photos])
        itself *= np.isin(ids, history.ids)[:, None]
        self._resemblance = (self._looks @ sums.T - itself) / np.maximum(counts - itself, 1)
        # Of a few poses of one thing, a photo is like one. Varied examples are no such poses.
        nearest = np.interp(self.coherence, _POSES_FROM, (0, 0.5))
        for tag in np.flatnonzero((counts > 1) & (counts <= _FEW)).tolist():
            rows = history.typed_on(tag)
            alike = self._looks @ self._taught[rows].T * (ids[:, None] != history.ids[rows])
            self._resemblance[:, tag] += nearest[tag] * (
                alike.max(axis=1) - self._resemblance[:, tag]
            )
        length = np.maximum(lengths, 1e-3) / np.maximum(counts, 1)  # of the examples' mean
        self._variance = (1.9 * length) ** 2 / sums.shape[1] + (0.32 * self.coherence) ** 2
        self._telling = similarity.beats_chance(self._resemblance / length) * (counts > 0)

    def confidence(self, names: Booleans) -> Floats:
        """(m, T): that a photo has the tag, if nothing else is known.

        Of two `names` that were never on one photo, the better match counts against the other.
        """
        history, named = self._history, self._resemblance * names
        apart = (history.typed[:, named.argmax(axis=1)].T @ history.typed).toarray() == 0
        lead = (named.max(axis=1, keepdims=True) - named) * apart * names
        margin = self._resemblance - _RIVALRY * lead - _NEARLY * self.coherence
        # Examples that agree no more than chance leave the tag as unlikely as any other.
        doubt = 0.2 + 5 * np.exp(-(self.coherence**2) / self._variance / 2)
        confidence = expit(self.coherence / self._variance * margin - doubt) * self._telling
        for tag in np.flatnonzero(history.batch_counts == 1).tolist():
            elsewhere = self._batches != history.batches[history.typed_on(tag)[0]]
            confidence[elsewhere, tag] *= expit(30 * (self.coherence[tag] - _COHERENT_BY_CHANCE))
        return confidence

    def evidence(self) -> Floats:
        """(m, T): log-odds to add to the text match. Looking unlike them proves little."""
        evidence = self.coherence / self._variance * (self._resemblance - 0.2 * self.coherence)
        return 0.4 * np.maximum(evidence, -1) * (self._history.counts > 0)

    def kept(self) -> Floats:
        """(m, T): near 0 where a photo is like one that lost the tag, more than any that has it."""
        history = self._history
        kept = np.ones_like(self._resemblance)
        for tag in np.flatnonzero(history.removed.sum(axis=0)).tolist():
            wrong = (self._taught[history.removed_from(tag)] @ self._looks.T).max(axis=0)
            near = np.flatnonzero(wrong > _SAME_MISTAKE / 2)
            right = self._taught[history.typed_on(tag)] @ self._looks[near].T
            kept[near, tag] = expit(25 * (right.max(axis=0, initial=_SAME_MISTAKE) - wrong[near]))
        return kept
