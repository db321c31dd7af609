"""Neighbour voting: the Visual model of Li et al., Eq. 10."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy import sparse

from tagger.arrays import Booleans, Floats, Integers

# Photos scored at a time, which bounds the memory for their distances.
_BLOCK = 512


class NeighbourVoting:
    """A tag's share among a photo's k nearest neighbours, minus its share in the community.

    The result lies between −1 and 1, and is negative where the neighbours use a tag less than
    everyone does. Several kinds of features each choose their own neighbours, and their votes
    are averaged.
    """

    def __init__(self, k: int = 100) -> None:
        self.k = k

    def fit(
        self,
        features: Floats | Sequence[Floats],
        tags: Booleans | sparse.sparray,
        owners: Integers | None = None,
    ) -> Self:
        """`features` is (n, d) or one such array per kind, `tags` (n, m) and `owners` (n,)."""
        self._kinds = _kinds(features)
        self._tags = sparse.csr_array(tags, dtype=np.float32)
        self._owners = owners
        self.prior_: Floats = self._tags.sum(axis=0) / max(self._tags.shape[0], 1)
        return self

    def predict(
        self, features: Floats | Sequence[Floats], owners: Integers | None = None
    ) -> Floats:
        """Votes (q, m). With `owners` (q,), nobody votes on their own photos.

        An owner's photos resemble each other and repeat the same tags, so their votes would only
        echo the owner. Give each photo an owner of its own to leave out just that photo. A photo
        with no neighbour left gets zeros.
        """
        kinds = _kinds(features)
        votes = np.zeros((len(kinds[0]), self._tags.shape[1]), np.float32)
        if not self._tags.shape[0]:
            return votes
        for queries, community in zip(kinds, self._kinds, strict=True):
            half_norms = np.einsum("nd,nd->n", community, community) / 2
            for start in range(0, len(queries), _BLOCK):
                rows = slice(start, start + _BLOCK)
                # Orders each row as the Euclidean distance does.
                distances = half_norms - queries[rows] @ community.T
                if owners is not None and self._owners is not None:
                    distances[owners[rows, None] == self._owners] = np.inf
                votes[rows] += self._vote(distances)
        return votes / len(kinds)

    def _vote(self, distances: Floats) -> Floats:
        k = min(self.k, distances.shape[1])
        nearest = np.argpartition(distances, k - 1, axis=1)[:, :k]
        voting = np.isfinite(np.take_along_axis(distances, nearest, axis=1))
        voters = voting.sum(axis=1, keepdims=True)
        shares = (voting / np.maximum(voters, 1)).astype(np.float32)
        ballots = sparse.csr_array(
            (shares.ravel(), nearest.ravel(), np.arange(len(nearest) + 1) * k), distances.shape
        )
        return (ballots @ self._tags).toarray() - self.prior_ * (voters > 0)


def _kinds(features: Floats | Sequence[Floats]) -> list[Floats]:
    kinds = [features] if isinstance(features, np.ndarray) else features
    return [np.asarray(kind, np.float32) for kind in kinds]
