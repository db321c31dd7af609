"""Graph-based tag refinement: Section 3.3 of Chen et al.

Shapes: M photos in a batch, K tags in its lexicon.
"""

import numpy as np

from tagger.arrays import Floats


def refine(
    scores: Floats, similarity: Floats, proximity: Floats, mu: float = 3.0, lam: float = 0.5
) -> Floats:
    """The F (M, K) that minimizes Eq. 3, ‖F − Y‖² + μ Tr(FᵀLF) + λ Tr(FGFᵀ).

    Y is `scores`. L and G are the Laplacians of the photos' `similarity` W (M, M) and of the
    tags' `proximity` W′ (K, K). Both are symmetric, so in their eigenbases the Sylvester
    equation (μL + I)F + F(λG) = Y is a division: O(M³ + K³), where Eq. 4 takes O(M³K³).
    """
    photo_values, photo_basis = np.linalg.eigh(laplacian(similarity))
    tag_values, tag_basis = np.linalg.eigh(laplacian(proximity))
    spectrum = photo_basis.T @ scores @ tag_basis
    spectrum /= 1 + mu * photo_values[:, None] + lam * tag_values
    return photo_basis @ spectrum @ tag_basis.T


def laplacian(weights: Floats) -> Floats:
    return np.diag(weights.sum(axis=1)) - weights


def limit_degree(weights: Floats) -> Floats:
    """Scale a graph so that no node's edges sum to more than 1, and weak edges stay weak.

    The paper's μ suits batches of about 12. Without this, a batch of 200 would be flattened.
    """
    weights = weights - np.diag(np.diag(weights))
    excess = np.maximum(weights.sum(axis=1), 1)
    return weights / np.maximum.outer(excess, excess)


def tag_proximity(together: Floats, photos: int) -> Floats:
    """W′ = exp(−Google distance), which is 0 for tags that never meet.

    `together` (K, K) counts the photos, out of `photos`, that have both tags. Its diagonal
    is each tag's own count.
    """
    logs = np.log(np.maximum(together, 1))
    own = np.diag(logs)
    distance = np.maximum.outer(own, own) - logs
    distance /= np.maximum(np.log(max(photos, 1)) - np.minimum.outer(own, own), 1e-6)
    return np.where(together > 0, np.exp(-distance), 0)
