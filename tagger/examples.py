"""Teaching by example: what a few typed and removed tags say at once, with no training."""

import numpy as np
from scipy.special import expit

from tagger.arrays import Floats
from tagger.likeness import Likeness
from tagger.statements import Statements

# How alike two photos of one thing are presumed to be, until examples show it.
_PRESUMED_COHERENCE = 0.6
# A mistake is similar to a removed one from this likeness on.
_SAME_MISTAKE = 0.45


class Examples:
    """An owner's examples of each tag. Shapes: m photos to judge, T tags.

    Examples that are very alike teach a narrow thing, such as one dog, and varied ones a broad
    thing. A photo has the tag if it resembles the examples about as much as they resemble each
    other.
    """

    def __init__(self, history: Statements, likeness: Likeness) -> None:
        self._history, self._likeness = history, likeness
        self._counts = history.counts
        self._sums = history.typed.T @ likeness.distinctive(history.features)
        self._pairs = self._counts * (self._counts - 1)
        self._agreement = np.einsum("td,td->t", self._sums, self._sums) - self._counts

    @property
    def coherence(self) -> Floats:
        """(T,): the mean cosine between two examples of a tag."""
        return (self._agreement + 0.5 * _PRESUMED_COHERENCE) / (self._pairs + 0.5)

    def recognize(self, features: Floats) -> Floats:
        """(m, T): the chance that each photo shows what the examples have in common."""
        resemblance = self._likeness.distinctive(features) @ self._sums.T
        resemblance /= np.maximum(self._counts, 1)
        coherence = np.maximum(self.coherence, 0.02)
        return expit(8 * (resemblance / coherence - 0.75)) * expit(40 * (coherence - 0.1))

    def spared(self, features: Floats) -> Floats:
        """(m, T): near 0 where a photo is like one that lost the tag, more than any that has it."""
        history = self._history
        spared = np.ones((len(features), len(history.keys)), np.float32)
        corrected = np.flatnonzero(history.removed.sum(axis=0))
        rows = np.flatnonzero((history.typed + history.removed)[:, corrected].sum(axis=1))
        alike = self._likeness.between(history.features[rows], features)
        for column in corrected:
            wrong = alike[np.searchsorted(rows, history.removed_from(column))].max(axis=0)
            right = alike[np.searchsorted(rows, history.typed_on(column))]
            spared[:, column] = expit(25 * (right.max(axis=0, initial=_SAME_MISTAKE) - wrong))
        return spared
