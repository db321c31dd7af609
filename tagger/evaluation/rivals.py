"""The six methods that Chen et al. compare, trained on one collection to score another.

Shapes: n training photos, M photos in a batch, T tags.
"""

import numpy as np
from scipy import sparse

from tagger.arrays import Booleans, Floats, Integers
from tagger.batch.refinement import limit_degree, refine, tag_proximity
from tagger.kernels import rbf
from tagger.personal.voting import NeighbourVoting
from tagger.visual.afsvm import AFSVM, Platt, RbfSVMs

KNN, KDE_RW, SVM_DV, SVM, AUGMENTED, REFINED, LIMITED = METHODS = (
    "kNN",
    "KDE_RW",
    "SVM_DV",
    "SVM",
    "AFSVM",
    "AFSVM_Refine",
    "Refine_Limited",  # Not the paper's: with no node's edges summing to more than 1.
)
_FOLDS = 3
_BLOCK = 512


class Rivals:
    """Every method's scores for the photos in `tested`, of which it never sees the tags."""

    def __init__(
        self, training: Floats, tags: Booleans, owners: Integers, popular: int, tested: Floats
    ) -> None:
        votes = NeighbourVoting().fit(training, tags).predict(tested)
        decisions, chances = _calibrated(RbfSVMs(), training, tags, owners, tested)
        _, augmented = _calibrated(AFSVM(popular), training, tags, owners, tested)
        self._scores = {KNN: votes, SVM_DV: decisions, SVM: chances, AUGMENTED: augmented}
        self._densities = kernel_densities(training, tags, tested)
        counted = sparse.csc_array(tags, dtype=np.float32)
        self._proximity = tag_proximity((counted.T @ counted).toarray(), len(tags))

    def score(
        self, rows: list[int], lexicon: Integers, allowed: Booleans, similarity: Floats
    ) -> dict[str, Floats]:
        """By method, (M, K) for one batch and its lexicon. A photo may have its `allowed` tags."""
        cells = np.ix_(np.array(rows), lexicon)
        scores = {name: each[cells] for name, each in self._scores.items()}
        proximity = self._proximity[np.ix_(lexicon, lexicon)]
        scores[REFINED] = refine(scores[AUGMENTED], similarity, proximity)
        scores[LIMITED] = refine(
            scores[AUGMENTED], limit_degree(similarity), limit_degree(proximity)
        )
        scores[KDE_RW] = walked = np.zeros(allowed.shape)
        for row, density, own in zip(walked, self._densities[cells], allowed, strict=True):
            if own.any():
                row[own] = random_walk(density[own], proximity[np.ix_(own, own)])
        return scores


def _calibrated(
    model: RbfSVMs | AFSVM, training: Floats, tags: Booleans, owners: Integers, tested: Floats
) -> tuple[Floats, Floats]:
    """Decision values and probabilities. Platt's sigmoids are fitted on owners held out."""
    held_out, decisions = np.zeros(tags.shape, np.float32), []
    for fold in range(_FOLDS):
        left_out = owners % _FOLDS == fold
        model.fit(training[~left_out], tags[~left_out])
        held_out[left_out] = model.decision_function(training[left_out])
        decisions.append(model.decision_function(tested))
    mean = np.mean(decisions, axis=0)
    return mean, Platt().fit(held_out, tags).predict_proba(mean)


def kernel_densities(training: Floats, tags: Booleans, tested: Floats) -> Floats:
    """p(x | tag), up to a factor: the mean Gaussian kernel between x and the tag's photos."""
    gamma = 1 / (float(training.var(axis=0).sum()) or 1)
    shares = sparse.csr_array(tags.T / np.maximum(tags.sum(axis=0), 1)[:, None])
    blocks = (tested[start : start + _BLOCK] for start in range(0, len(tested), _BLOCK))
    return np.vstack([(shares @ rbf(training, block, gamma)).T for block in blocks])


def random_walk(start: Floats, proximity: Floats, follow: float = 0.5) -> Floats:
    """Where a walk between related tags settles: r = follow · Pᵀr + (1 − follow) · start."""
    transitions = proximity / proximity.sum(axis=1, keepdims=True)
    return np.linalg.solve(np.eye(len(start)) - follow * transitions.T, (1 - follow) * start)
