"""What the whole library's tags say with no training: votes, peers' habits and co-occurrence."""

from collections.abc import Sequence

import numpy as np

from tagger.arrays import Floats
from tagger.batch.refinement import tag_proximity
from tagger.inverted_file import InvertedFile, features_of
from tagger.personal.preference import PeerPreference
from tagger.personal.voting import NeighbourVoting
from tagger.photos import Photo

# Votes come from this many tagged photos at most, which bounds their cost.
_MAX_VOTERS = 3000


class Community:
    """Shapes: m photos, and the T tags of `keys`."""

    def __init__(self, inverted: InvertedFile) -> None:
        self.keys = inverted.keys
        self._tags = inverted
        tagged = np.flatnonzero(inverted.tagged)
        typed = inverted.typed.tocsr()
        voters = np.random.default_rng(0).permutation(tagged)[:_MAX_VOTERS]
        self._voting = NeighbourVoting(k=int(len(voters) ** 0.5) + 1)
        self._voting.fit(inverted.features[voters], typed[voters], inverted.batches[voters])
        self._owners = {
            owner: number for number, owner in enumerate(dict.fromkeys(inverted.owners))
        }
        owners = np.array([self._owners[owner] for owner in inverted.owners])
        self._peers = PeerPreference().fit(typed[tagged], owners[tagged])
        self._together, self._photos = (typed.T @ typed).toarray(), len(tagged)

    def votes(self, photos: Sequence[Photo]) -> Floats:
        """Visual, Eq. 10 of Li et al.: (m, T). No photo's own batch votes on it."""
        return self._voting.predict(features_of(photos), np.array([p.batch for p in photos]))

    def peers(self, preferences: Floats, owner: str) -> Floats:
        """What owners with similar `preferences` (m, T) type: (m, T)."""
        return self._peers.predict(preferences, self._owners.get(owner))

    def proximity(self, keys: Sequence[str]) -> Floats:
        """W′ of Chen et al. for any keys. A tag too rare to be learned is near no other."""
        columns = self._tags.columns(keys)
        known = columns >= 0
        together = self._together[columns[:, None], columns] * np.outer(known, known)
        return tag_proximity(together, self._photos)
