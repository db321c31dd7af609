"""What the whole library's tags say with no training: votes, peers' habits and co-occurrence."""

from collections.abc import Sequence

import numpy as np

from tagger.arrays import Floats
from tagger.personalization.preference import PeerPreference
from tagger.photos import Photo
from tagger.refinement import tag_proximity
from tagger.statements import Statements, features_of
from tagger.voting import NeighbourVoting

# Votes come from this many tagged photos at most, which bounds their cost.
_MAX_VOTERS = 3000


class Community:
    """Shapes: m photos, and the T tags of `keys`."""

    def __init__(self, said: Statements) -> None:
        self.keys = said.keys
        self._said = said
        tagged = np.flatnonzero(said.tagged)
        typed = said.typed.tocsr()
        voters = np.random.default_rng(0).permutation(tagged)[:_MAX_VOTERS]
        self._voting = NeighbourVoting(k=int(len(voters) ** 0.5) + 1)
        self._voting.fit(said.features[voters], typed[voters], said.batches[voters])
        self._owners = {owner: number for number, owner in enumerate(dict.fromkeys(said.owners))}
        owners = np.array([self._owners[owner] for owner in said.owners])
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
        columns = self._said.columns(keys)
        known = columns >= 0
        together = self._together[columns[:, None], columns] * np.outer(known, known)
        return tag_proximity(together, self._photos)
