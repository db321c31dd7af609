"""Base functions that need no pixels: what an owner, and owners like them, tend to type.

A history is `tags` (n, m), oldest photo first, with `batches` (n,) naming each photo's batch.
"""

from typing import Self

import numpy as np
from scipy import sparse

from tagger.arrays import Booleans, Floats, Integers

# A batch counts this much of the one after it. The oldest keep a floor, or a long history would
# forget a word that its owner uses every summer.
_RECENCY, _FLOOR = 0.9, 0.25


def tag_distribution(tags: Booleans, smoothing: float = 1e-6) -> Floats:
    """P(w|X) of Eq. 8, (m,). On an owner's history it is the paper's PersonalPreference."""
    counts = tags.sum(axis=0) + smoothing
    return counts / counts.sum()


def personal_preference(tags: Booleans, batches: Integers) -> Floats:
    """The chance (m,) that the owner's next photo has each tag.

    It differs from Eq. 8 in being on the scale of the neighbours' votes, and in counting batches,
    recent ones more, so that one wedding does not outvote ten walks.
    """
    shares, weights, _ = _by_batch(tags, batches)
    return weights @ shares / max(weights.sum(), _FLOOR)


def held_out_preference(tags: Booleans, batches: Integers) -> Floats:
    """For each photo of a history, `personal_preference` from the other batches: (n, m).

    Weights fitted on a preference that contains the photo's own tags learn only that it does.
    """
    shares, weights, batch_of = _by_batch(tags, batches)
    others = np.maximum(weights @ shares - weights[:, None] * shares, 0)
    return (others / np.maximum(weights.sum() - weights, _FLOOR)[:, None])[batch_of]


def _by_batch(tags: Booleans, batches: Integers) -> tuple[Floats, Floats, Integers]:
    _, first, batch_of = np.unique(batches, return_index=True, return_inverse=True)
    sums = np.zeros((len(first), tags.shape[1]))
    rows, columns = tags.nonzero()
    np.add.at(sums, (batch_of[rows], columns), 1)
    age = np.argsort(np.argsort(-first))
    return sums / np.bincount(batch_of)[:, None], np.maximum(_RECENCY**age, _FLOOR), batch_of


class PeerPreference:
    """What owners with a similar vocabulary type: who wrote "abbey" may next write "cloister".

    Fit it on shared tags only, since it carries words from one owner to another.
    """

    def fit(self, tags: Booleans | sparse.sparray, owners: Integers) -> Self:
        """`tags` is (n, m) and `owners` (n,), for the whole community."""
        self._owners, owner_of, sizes = np.unique(owners, return_inverse=True, return_counts=True)
        means = sparse.csr_array(
            (1 / sizes[owner_of], (owner_of, np.arange(len(owners)))), (len(sizes), len(owners))
        )
        self._habits = means @ sparse.csr_array(tags, dtype=float)
        users = (self._habits > 0).sum(axis=0)
        # Sharing a rare word says more about two owners than sharing a common one.
        self._rarity = np.log((len(sizes) + 1) / np.maximum(users, 1))
        profiles = self._habits.sqrt() * self._rarity
        lengths = np.sqrt(profiles.power(2).sum(axis=1))
        self._profiles = sparse.csr_array(profiles / np.maximum(lengths, 1e-12)[:, None])
        return self

    def predict(self, preferences: Floats, owner: int | None = None) -> Floats:
        """The peers' mean habits (q, m) for one owner's `preferences` (q, m). Zero with no peer."""
        closeness = (self._profiles @ (np.sqrt(preferences) * self._rarity).T) ** 2
        closeness[self._owners == owner] = 0
        return (self._habits.T @ closeness / np.maximum(closeness.sum(axis=0), 1e-12)).T
