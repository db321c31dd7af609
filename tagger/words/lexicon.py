"""The words that a model knows, and whose they are."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from more_itertools import map_reduce

from tagger.arrays import Integers
from tagger.photos import Photo
from tagger.ranking import MAX_TAGS, Ranking
from tagger.words.vocabulary import twins


class OwnedWord(NamedTuple):
    owner: str  # or "", if the word is shared
    key: str


class Lexicon:
    """The built-in words, then the other shared ones, and then each owner's private ones.

    `learned` has a key for each column of the classifiers, and `owners` whose private word that is,
    or "". Two owners' "Rex" are two words.
    """

    def __init__(self, built_in: Sequence[str], learned: Sequence[str], owners: Sequence[str]):
        shared = dict.fromkeys(built_in, -1)
        shared |= {key: tag for tag, key in enumerate(learned) if not owners[tag]}
        private = [tag for tag, owner in enumerate(owners) if owner]
        self.built_in, self.shared = len(built_in), len(shared)
        self._keys = [*shared, *(learned[tag] for tag in private)]
        # Each word's column in the classifiers, or -1.
        self.tags = np.array([*shared.values(), *private], int)
        self._private = map_reduce(
            range(len(shared), len(self._keys)), lambda word: owners[self.tags[word]]
        )

    def open_to(self, owners: Iterable[str]) -> Integers:
        """The positions, rising, of the words that these owners' photos may be given."""
        own = sorted(word for owner in owners for word in self._private.get(owner, ()))
        return np.concatenate([np.arange(self.shared), np.array(own, int)])

    def keys(self, words: Integers) -> list[str]:
        return [self._keys[word] for word in words.tolist()]


def without_twins(photo: Photo) -> Photo:
    """Whoever typed "ocean" gave an example of "sea"."""
    typed = frozenset(twins(key)[0] for key in photo.typed)
    removed = frozenset(twins(key)[0] for key in photo.removed) - typed
    same = (typed, removed) == (photo.typed, photo.removed)
    return photo if same else replace(photo, typed=typed, removed=removed)


def respelled(ranking: Ranking, photo: Photo, uses: Counter[str]) -> Ranking:
    """Of each word's twins, those typed on the photo, or else the one its owner `uses` most."""
    tags = []
    for tag in ranking.tags:
        if len(keys := twins(tag.key)) == 1:
            tags.append(tag)
        else:
            shown = [key for key in keys if key in photo.typed] or [max(keys, key=uses.__getitem__)]
            tags += [tag._replace(key=key) for key in shown]
    return replace(ranking, tags=tags[:MAX_TAGS])
