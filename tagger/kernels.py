"""Similarities between photos."""

import numpy as np

from tagger.arrays import Floats


def rbf(left: Floats, right: Floats, gamma: float) -> Floats:
    """exp(−γ‖x − y‖²) for each pair of rows, computed in place and in the inputs' precision."""
    kernel = left @ right.T
    kernel *= 2
    kernel -= np.einsum("ij,ij->i", left, left)[:, None]
    kernel -= np.einsum("ij,ij->i", right, right)
    kernel *= gamma
    return np.exp(np.minimum(kernel, 0, out=kernel), out=kernel)


def unit(rows: Floats) -> Floats:
    """Each row at length 1. A row of zeros stays so."""
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
