"""What the whole library's tags say with no training: votes and peers' habits."""

from collections.abc import Sequence

import numpy as np

from tagger.arrays import Floats
from tagger.inverted_file import InvertedFile, features_of
from tagger.personal.preference import PeerPreference
from tagger.personal.voting import NeighbourVoting
from tagger.photos import Photo

# Votes come from this many tagged photos at most, which bounds their cost.
_MAX_VOTERS = 3000


class Community:
    """Shapes: m photos, and T tags. Of these, the shared ones have no `private` owner."""

    def __init__(self, inverted: InvertedFile, private: Sequence[str]) -> None:
        self.shared = private.count("")
        tagged = np.flatnonzero(inverted.tagged)
        typed = inverted.typed.tocsr()
        voters = np.random.default_rng(0).permutation(tagged)[:_MAX_VOTERS]
        self._voting = NeighbourVoting(k=int(len(voters) ** 0.5) + 1)
        self._voting.fit(inverted.features[voters], typed[voters], inverted.batches[voters])
        self._owners = {
            owner: number for number, owner in enumerate(dict.fromkeys(inverted.owners))
        }
        owners = np.array([self._owners[owner] for owner in inverted.owners])
        self._peers = PeerPreference().fit(typed[tagged][:, : self.shared], owners[tagged])

    def votes(self, photos: Sequence[Photo]) -> Floats:
        """Visual, Eq. 10 of Li et al.: (m, T). No photo's own batch votes on it."""
        return self._voting.predict(features_of(photos), np.array([p.batch for p in photos]))

    def peers(self, preferences: Floats, owner: str) -> Floats:
        """What owners with similar `preferences` (m, shared) type: (m, shared)."""
        return self._peers.predict(preferences, self._owners.get(owner))
