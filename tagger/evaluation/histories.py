"""Section 4.1 of Li et al.: each owner's past and future, and the base functions' scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from more_itertools import map_reduce
from scipy import sparse

from tagger.arrays import Booleans, Floats, Integers
from tagger.evaluation.collection import Collection, batches_of, count_owners, tag_matrix
from tagger.evaluation.findings import Unsupported
from tagger.personal.preference import PeerPreference
from tagger.personal.voting import NeighbourVoting
from tagger.photos import Photo

MIN_OWNERS = 5
LENGTHS = {"1": 1, "2 to 9": 2, "10 to 49": 10, "50 or more": 50}


@dataclass(frozen=True, eq=False)
class Period:
    """n of one owner's photos, over a vocabulary of m tags."""

    ids: list[int]
    batches: Integers  # (n,)
    tags: Booleans  # (n, m)
    votes: Floats  # (n, m), by other owners' photos


@dataclass(frozen=True, eq=False)
class History:
    owner: int
    past: Period
    future: Period

    @property
    def length(self) -> str:
        """The owner's row in the paper's Table 2."""
        return [name for name, least in LENGTHS.items() if len(self.past.ids) >= least][-1]


class Community:
    """Everyone's photos. An owner's own never vote for them, or count as a peer's."""

    def __init__(self, collection: Collection, keep_batch_tagged: bool = False) -> None:
        users = count_owners(collection.photos)
        self.keys = sorted(key for key, owners in users.items() if owners >= MIN_OWNERS)
        known = frozenset(self.keys)
        photos = [replace(p, typed=p.typed & known) for p in collection.photos if p.typed & known]
        self.photos = photos if keep_batch_tagged else without_batch_tagged(photos)
        by_owner = map_reduce(self.photos, lambda photo: photo.owner)
        self.owners = list(by_owner)
        numbers = {owner: number for number, owner in enumerate(self.owners)}
        batches = {numbers[owner]: batches_of(own) for owner, own in by_owner.items()}
        batches = {owner: own for owner, own in batches.items() if len(own) > 1}
        if not batches:
            raise Unsupported(
                f"No owner has two batches with tags that {MIN_OWNERS} owners use, so there is no "
                "past to predict a future from."
            )
        self._owner_of = np.array([numbers[photo.owner] for photo in self.photos])
        self._tags = sparse.csr_array(tag_matrix([p.typed for p in self.photos], self.keys))
        self.peers = PeerPreference().fit(self._tags, self._owner_of)
        votes = self._votes(collection, np.isin(self._owner_of, list(batches)))

        def period(some: Sequence[Sequence[Photo]]) -> Period:
            photos = [photo for batch in some for photo in batch]
            return Period(
                [photo.id for photo in photos],
                np.array([photo.batch for photo in photos]),
                tag_matrix([photo.typed for photo in photos], self.keys),
                np.stack([votes[photo.id] for photo in photos]),
            )

        self.histories = [
            History(owner, period(own[: len(own) // 2]), period(own[len(own) // 2 :]))
            for owner, own in batches.items()
        ]

    def frequency(self, owner: int) -> Floats:
        """CommunityPreference, (m,)."""
        others = self._owner_of != owner
        return others / others.sum() @ self._tags

    def _votes(self, collection: Collection, wanted: Booleans) -> dict[int, Floats]:
        ids = np.array([photo.id for photo in self.photos])
        kinds = [kind[ids] for kind in collection.voting_features]
        voting = NeighbourVoting().fit(kinds, self._tags, self._owner_of)
        votes = voting.predict([kind[wanted] for kind in kinds], self._owner_of[wanted])
        return dict(zip(ids[wanted].tolist(), votes, strict=True))


def without_batch_tagged(photos: Iterable[Photo]) -> list[Photo]:
    """Of the photos that one owner gave the same set of tags, only the first."""
    first: dict[tuple[str, frozenset[str]], Photo] = {}
    for photo in photos:
        first.setdefault((photo.owner, photo.typed), photo)
    return list(first.values())
