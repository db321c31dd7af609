"""The photos to measure on, and the product run on them, without the classifiers of rare tags."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np
from more_itertools import map_reduce

from tagger import inverted_file
from tagger.arrays import Booleans, Floats
from tagger.encoders.classic.pixels import Pixels
from tagger.encoders.interface import TextTower
from tagger.evaluation import classic
from tagger.inverted_file import features_of
from tagger.photos import Photo
from tagger.pipeline import MAX_HISTORY, MAX_TRAINING_PHOTOS, Tagger
from tagger.ranking import Ranking

V = TypeVar("V")

# Photos ranked at a time, in whole batches.
_CHUNK = 500


@dataclass(frozen=True, eq=False)
class Collection:
    """Photos, oldest first. A photo's id is its position."""

    photos: Sequence[Photo]
    text: TextTower | None = None
    names: Mapping[str, str] = field(default_factory=dict)  # by key, as typed
    sources: Sequence[str] = ()  # by id: a path, or a row of the manifest
    # By id, for the labelled photos: every one of `concepts` that the photo shows.
    labels: Mapping[int, frozenset[str]] = field(default_factory=dict)
    concepts: Sequence[str] = ()
    owners_to_share: int = 3
    # Where the features come in several kinds, each (n, d), the neighbours vote by each.
    kinds: Sequence[Floats] = ()
    # A photo's RGB pixels by its id. Given these, the papers' experiments use the papers' features.
    pixels: Callable[[int], Pixels] | None = None

    def name(self, key: str) -> str:
        return self.names.get(key, key)

    @cached_property
    def voting_features(self) -> Sequence[Floats]:
        if self.pixels:
            return classic.voting_features(self.pixels, len(self.photos))
        return self.kinds or [features_of(self.photos)]

    def train(self, library: Sequence[Photo], without: Set[str] = frozenset()) -> Tagger:
        sample = sorted(shuffled(library), key=lambda photo: not photo.typed)[:MAX_TRAINING_PHOTOS]
        sample.sort(key=lambda photo: photo.id)
        shared = {key for key, n in count_owners(library).items() if n >= self.owners_to_share}
        return Tagger.train(sample, self.text, self.names, shared, without=frozenset(without))

    def rank(
        self, tagger: Tagger, library: Sequence[Photo], wanted: Set[int]
    ) -> dict[int, Ranking]:
        """Rank the batches that hold the `wanted` ids."""
        said = map_reduce((p for p in library if p.typed or p.removed), lambda photo: photo.owner)
        rankings: dict[int, Ranking] = {}
        for chunk in _chunks(library, wanted):
            histories = {p.owner: said.get(p.owner, [])[-MAX_HISTORY:] for p in chunk}
            ranked = tagger.rank(chunk, histories, self.names)
            rankings.update(zip((photo.id for photo in chunk), ranked, strict=True))
        return rankings


def _chunks(library: Sequence[Photo], wanted: Set[int]) -> Iterable[list[Photo]]:
    chunk: list[Photo] = []
    for batch in sorted(batches_of(library), key=lambda batch: batch[0].owner):
        if any(photo.id in wanted for photo in batch):
            chunk += batch
        if len(chunk) >= _CHUNK:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def batches_of(photos: Iterable[Photo]) -> list[list[Photo]]:
    return list(map_reduce(photos, lambda photo: photo.batch).values())


def shuffled(items: Sequence[V], seed: int = 0) -> list[V]:
    return [items[i] for i in np.random.default_rng(seed).permutation(len(items))]


def count_photos(photos: Iterable[Photo]) -> Counter[str]:
    return Counter(key for photo in photos for key in sorted(photo.typed))


def count_owners(photos: Iterable[Photo]) -> Counter[str]:
    return Counter(key for key, _ in {(k, photo.owner) for photo in photos for k in photo.typed})


def tag_matrix(tag_sets: Sequence[Set[str]], keys: Sequence[str]) -> Booleans:
    return inverted_file.tag_matrix(tag_sets, keys).toarray() > 0
