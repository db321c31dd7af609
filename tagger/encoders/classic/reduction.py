"""The projection of the 426 global features to 103 dimensions, fitted to a collection."""

from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from tagger.arrays import Floats

DIMENSIONS = 103


class Reduction(NamedTuple):
    mean: Floats  # (d,)
    components: Floats  # (dimensions, d)

    def transform(self, features: Floats) -> Floats:
        """Unit rows (n, dimensions). A photo that equals the mean gives zeros."""
        return normalize((features - self.mean) @ self.components.T)


def fit_reduction(features: Floats, dimensions: int = DIMENSIONS) -> Reduction:
    """PCA. Unlike scikit-learn's, it keeps its width with fewer photos than dimensions."""
    mean = features.mean(axis=0)
    centred = features - mean
    _, directions = np.linalg.eigh(centred.T @ centred)
    return Reduction(mean, directions.T[::-1][:dimensions].copy())
