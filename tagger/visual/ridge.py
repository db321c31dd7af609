"""Kernel ridge regression for all tags at once, with exact held-out predictions.

Shapes: n training photos, m photos to score, d features, L landmarks, T tags.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import linalg, sparse

from tagger.arrays import Floats, Integers
from tagger.kernels import rbf


@dataclass
class KernelRidge:
    """An RBF kernel over at most `most_landmarks` photos (Nyström), which bounds every cost."""

    penalty: float = 3.0
    width: float = 2.0  # of the kernel, in total variances
    most_landmarks: int = 1500
    gamma: float = field(init=False)
    landmarks: Floats = field(init=False)  # (L, d)
    weights: Floats = field(init=False)  # (L, T)
    offsets: Floats = field(init=False)  # (T,)
    leverage: Floats = field(init=False)  # (n,): a photo's share in its own prediction

    def fit_predict(
        self, features: Floats, targets: sparse.csc_array, trust: Floats, groups: Integers
    ) -> Floats:
        """Fit, and predict (n, T) each photo as if its whole group had been left out.

        `trust` (n,) weighs the photos.
        """
        # Among copies of one photo, a narrower kernel would see only rounding errors.
        self.gamma = 1 / (self.width * max(float(features.var(axis=0).sum()), 0.05))
        chosen = np.random.default_rng(0).permutation(len(features))[: self.most_landmarks]
        self.landmarks = features[chosen]
        root = np.sqrt(trust)[:, None]
        kernel = rbf(features, self.landmarks, self.gamma)
        centre = np.average(kernel, axis=0, weights=trust)
        design = ((kernel - centre) * root).astype(float)
        system = design.T @ design + self.penalty * kernel[chosen]
        system[np.diag_indices_from(system)] += 1e-3
        factor = linalg.cholesky(system, lower=True).astype(np.float32)
        # The hat matrix is basis @ basis.T, once the intercept has a column too.
        basis = linalg.solve_triangular(factor, design.T.astype(np.float32), lower=True).T
        basis = np.hstack([basis, root / np.sqrt(trust.sum() + 1)])
        loadings = (targets.T @ (basis * root)).T
        self.weights = linalg.solve_triangular(factor.T, loadings[:-1])
        self.offsets = loadings[-1] / np.sqrt(trust.sum() + 1) - centre @ self.weights
        self.leverage = np.einsum("ij,ij->i", basis, basis)

        errors = targets * root - basis @ loadings
        alone = np.bincount(groups)[groups] == 1
        errors[alone] /= 1 - self.leverage[alone, None]
        for group in np.unique(groups[~alone]):
            rows = np.flatnonzero(groups == group)
            rest = np.eye(len(rows), dtype=np.float32) - basis[rows] @ basis[rows].T
            errors[rows] = np.linalg.solve(rest, errors[rows])
        return targets - errors / root

    def predict(self, features: Floats, columns: Integers | slice = slice(None)) -> Floats:
        kernel = rbf(features, self.landmarks, self.gamma)
        return kernel @ self.weights[:, columns] + self.offsets[columns]

    def leave_out(self, predictions: Floats, rows: Integers, targets: Floats) -> Floats:
        """What `predictions` for these training `rows` would be without each one's `targets`."""
        leverage = self.leverage[rows, None]
        return (predictions - leverage * targets) / (1 - leverage)
