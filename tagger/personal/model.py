"""An owner's own weighting of the base functions: Eq. 1 to 4 of Li et al."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from tagger.arrays import Booleans, Floats, Integers
from tagger.personal.cross_entropy import CrossEntropySearch
from tagger.personal.metrics import METRICS, ranked_hits

# The search costs the same for any history and vocabulary past these sizes.
MAX_PHOTOS = 64
MAX_TAGS = 96
# Below this many photos, what the search finds is noise.
MIN_PHOTOS = 5


class Personalizer:
    """G(x, w) = Σ_j λ_jw · g_j(x, w), with one owner's λ found by the cross-entropy method.

    `prior` (t,) holds the weights of an owner with no history, strictly between 0 and 1 if they
    are to move. It counts as `strength` photos of evidence. With a strength of 0 nothing is
    shrunk or skipped, as in the paper.
    """

    def __init__(
        self,
        prior: Sequence[float] | Floats,
        metric: str = "ap",
        rounds: int = 200,
        strength: float = 10.0,
    ) -> None:
        self.prior = np.asarray(prior, float)
        self.metric = METRICS[metric]
        self.search = CrossEntropySearch(rounds)
        self.strength = strength

    def fit(self, scores: Floats, tags: Booleans) -> Self:
        """Learn from g_j (t, n, m) on the history, oldest first, and its `tags` (n, m).

        Each score must come from a model that did not see that photo's tags.
        """
        self.weights_: Floats = np.repeat(self.prior[:, None], tags.shape[1], axis=1)
        photos = np.flatnonzero(tags.any(axis=1))[-MAX_PHOTOS:]
        if len(photos) < (MIN_PHOTOS if self.strength else 1):
            return self
        scores, tags = scores[:, photos], tags[photos]
        columns = self._contenders(scores, tags)
        scores, tags = scores[:, :, columns].astype(np.float32), tags[:, columns]

        def quality(weights: Floats) -> Floats:  # Eq. 2
            fused = np.einsum("stm,tnm->snm", weights.astype(np.float32), scores)
            return self.metric(ranked_hits(fused, tags)).mean(axis=1)

        pull = self.strength / (self.strength + len(photos))
        self.weights_[:, columns] = self.search.maximize(quality, self.weights_[:, columns], pull)
        return self

    def predict(self, scores: Floats) -> Floats:
        """Eq. 1: from g_j (t, q, m) to G (q, m)."""
        return np.einsum("tm,tqm->qm", self.weights_, scores)

    @property
    def importance_(self) -> Floats:
        """Σ_j λ_jw, (m,): how much each tag matters to this owner (the paper's Table 5)."""
        return self.weights_.sum(axis=0)

    def _contenders(self, scores: Floats, tags: Booleans) -> Integers:
        """The owner's commonest tags and their closest rivals. The rest keep the prior."""
        counts = tags.sum(axis=0)
        commonest = np.argsort(-counts, kind="stable")[: MAX_TAGS * 2 // 3]
        fused = np.einsum("t,tnm->nm", self.prior, scores)
        threat = fused.max(axis=0) + fused.mean(axis=0)
        threat[commonest[counts[commonest] > 0]] = np.inf
        return np.sort(np.argsort(-threat, kind="stable")[:MAX_TAGS])
