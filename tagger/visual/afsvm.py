"""SVMs with augmented features: Sections 3.1 and 3.2 of Chen et al.

Shapes: n training photos, m photos to score, d features, T tags. `tags` is an (n, T) matrix,
dense or sparse: positive where a photo has the tag, negative where its owner removed it, and
zero where nothing was said. Each of its columns is one tag's entry in the inverted file.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import expit

from tagger.arrays import Booleans, Floats, Integers
from tagger.kernels import rbf

POPULAR_TAGS = 400
# A removed tag is a sure negative, and a photo that merely lacks the tag is not.
REMOVED_WEIGHT = 4.0


@dataclass(frozen=True)
class Sampling:
    """Section 3.1: a tag's positives, its removals, and a fixed number of random negatives."""

    positives: int = 200
    negatives: int = 300

    def draw(self, tags: Any) -> Iterator[tuple[Integers, Floats]]:
        """For each tag, the rows to train on and their weights, signed by class."""
        inverted = sparse.csc_array(tags)
        # One order for all tags, so that they share most of their support vectors.
        order = np.random.default_rng(0).permutation(inverted.shape[0])
        for start, end in zip(inverted.indptr, inverted.indptr[1:], strict=False):
            signs = np.zeros(len(order))
            signs[inverted.indices[start:end]] = inverted.data[start:end]
            signs = signs[order]
            groups = (
                order[signs > 0][: self.positives],
                order[signs < 0][: self.negatives],
                order[signs == 0][: self.negatives],
            )
            sizes = [len(group) for group in groups]
            balance = max(sizes[1] + sizes[2], 1) / max(sizes[0], 1)
            yield np.concatenate(groups), np.repeat([balance, -REMOVED_WEIGHT, -1.0], sizes)


def _solve(
    features: Floats, tags: Any, sampling: Sampling, gamma: float | None
) -> tuple[Integers, sparse.csc_array, Floats]:
    """Eq. 2 for each tag: the support rows (s,), their α·y (s, T), and the offsets b (T,)."""
    from sklearn import config_context  # Slow to import, and scoring does without it.
    from sklearn.svm import SVC

    samples = list(sampling.draw(tags))
    used = np.unique(np.concatenate([np.empty(0, int), *(rows for rows, _ in samples)]))
    chosen = features[used]
    gram = chosen @ chosen.T if gamma is None else rbf(chosen, chosen, gamma)
    duals = np.zeros((len(used), len(samples)), np.float32)
    offsets = np.zeros(len(samples), np.float32)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for tag, (rows, weights) in enumerate(samples):
            if not weights.min(initial=0) < 0 < weights.max(initial=0):
                offsets[tag] = 1 if (weights > 0).any() else -1
                continue
            at = np.searchsorted(used, rows)
            svm = SVC(kernel="precomputed")
            svm.fit(gram[at[:, None], at], weights > 0, sample_weight=np.abs(weights))
            duals[at[svm.support_], tag] = svm.dual_coef_[0]
            offsets[tag] = svm.intercept_[0]
    supports = duals.any(axis=1)
    return used[supports], sparse.csc_array(duals[supports]), offsets


@dataclass
class RbfSVMs:
    """The paper's baseline: f(x) = Σ αᵢ yᵢ exp(−γ‖x − xᵢ‖²) + b for each tag.

    All tags share one kernel, so scoring them all takes two matrix products.
    """

    sampling: Sampling = Sampling()
    # 1 / the total variance: LIBSVM's default on standardized data.
    gamma: float = field(init=False)
    rows: Integers = field(init=False)  # (s,): the training photos that are its support
    support: Floats = field(init=False)  # (s, d)
    duals: sparse.csc_array = field(init=False)  # (s, T)
    offsets: Floats = field(init=False)  # (T,)

    def fit(self, features: Floats, tags: Any) -> Self:
        self.gamma = 1 / (float(features.var(axis=0).sum()) or 1)
        self.rows, self.duals, self.offsets = _solve(features, tags, self.sampling, self.gamma)
        self.support = features[self.rows]
        return self

    def decision_function(self, features: Floats, tags: Integers | None = None) -> Floats:
        """For all tags, or for these columns, whose own support vectors are far fewer."""
        support, duals, offsets = self.support, self.duals, self.offsets
        if tags is not None:
            used = np.unique(duals[:, tags].indices)
            support, duals, offsets = support[used], duals[:, tags][used], offsets[tags]
        return (duals.T @ rbf(support, features, self.gamma)).T + offsets


@dataclass
class AFSVM:
    """Procedure 1: RBF SVMs on x̂ = [x, f(x)], where f holds pre-learned decision values.

    f is the linear SVMs of the most popular tags, followed by any values that the caller has
    learned elsewhere: `prelearned`, which is (n, k) or (m, k).
    """

    popular: int = POPULAR_TAGS
    sampling: Sampling = Sampling()
    # (d, Kp): the linear SVMs, less their offsets, which an RBF kernel ignores.
    projection: Floats = field(init=False)
    scale: float = field(init=False)  # of `prelearned`
    svms: RbfSVMs = field(init=False)

    def fit(self, features: Floats, tags: Any, prelearned: Floats | None = None) -> Self:
        """The columns of `tags` begin with the most popular."""
        tags = sparse.csc_array(tags)
        # Step 1: a linear SVM, f(x) = w·x + b, for each popular tag.
        rows, duals, _ = _solve(features, tags[:, : self.popular], self.sampling, gamma=None)
        weights = (duals.T @ features[rows]).T

        def balance(block: Floats) -> float:
            """Each block gets the variance of x, or the widest would decide the kernel alone."""
            return float(np.sqrt(features.var(axis=0).sum() / (block.var(axis=0).sum() or 1)))

        self.projection = weights * balance(features @ weights)
        self.scale = 0.0 if prelearned is None else balance(prelearned)
        self.svms = RbfSVMs(self.sampling).fit(self.augment(features, prelearned), tags)
        return self

    def augment(self, features: Floats, prelearned: Floats | None = None) -> Floats:
        others = [] if prelearned is None else [prelearned * self.scale]
        return np.hstack([features, features @ self.projection, *others])

    def decision_function(
        self, features: Floats, prelearned: Floats | None = None, tags: Integers | None = None
    ) -> Floats:
        return self.svms.decision_function(self.augment(features, prelearned), tags)


@dataclass
class Platt:
    """g(x) = 1 / (1 + exp(a·f(x) + b)) for each tag, by Newton's method on all tags at once.

    Fit it on decision values of photos that the SVMs did not train on.
    """

    a: Floats = field(init=False)  # (T,)
    b: Floats = field(init=False)  # (T,)

    def fit(self, decisions: Floats, present: Booleans) -> Self:
        """Both are (n, T)."""
        positives = present.sum(axis=0)
        negatives = len(present) - positives
        # Platt's softened targets keep a and b finite when the classes are separable.
        targets = np.where(present, (positives + 1) / (positives + 2), 1 / (negatives + 2))
        targets = targets.astype(decisions.dtype)
        self.a = np.zeros(len(positives), decisions.dtype)
        self.b = np.log((negatives + 1) / (positives + 1)).astype(decisions.dtype)
        for _ in range(50):
            chances = self.predict_proba(decisions)
            errors, curvature = targets - chances, chances * (1 - chances)
            weighted = curvature * decisions
            slope_a, slope_b = (errors * decisions).sum(axis=0), errors.sum(axis=0)
            aa = (weighted * decisions).sum(axis=0) + 1e-4
            ab, bb = weighted.sum(axis=0), curvature.sum(axis=0) + 1e-4
            step = np.stack([bb * slope_a - ab * slope_b, aa * slope_b - ab * slope_a])
            step /= np.maximum(aa * bb - ab**2, 1e-9)
            # A rare tag's first steps overshoot, so no step moves a log-odds by more than 4.
            move = np.abs(step[0] * decisions + step[1]).max(axis=0, initial=0)
            step *= 4 / np.maximum(move, 4)
            self.a, self.b = self.a - step[0], self.b - step[1]
            if move.max(initial=0) < 1e-2:
                break
        return self

    def predict_proba(self, decisions: Floats, tags: Integers | slice = slice(None)) -> Floats:
        return expit(-(self.a[tags] * decisions + self.b[tags]))
