"""The built-in vocabulary as arrays. Shapes: V words, in which twins count once."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagger.arrays import Floats, Integers
from tagger.inverted_file import tag_matrix
from tagger.photos import Photo
from tagger.words.normal_forms import normal_form
from tagger.words.vocabulary import built_in_words, twins

# The share of ordinary photos to which a word applies, by its commonness.
_SHARES = {1: 0.001, 2: 0.005, 3: 0.02, 4: 0.08, 5: 0.25}
# The chance of a word, given one that it often comes with, and given one that is two steps away.
_OFTEN, _SOMETIMES = 0.5, 0.15
# A word with more narrower ones than this, such as "outdoors", is no kind of thing.
_LARGEST_KIND = 120
# Two pairs of opposites, and then the words for several people.
OPPOSED = ("man", "woman", "boy", "girl", "couple", "group of people")


class Vocabulary(NamedTuple):
    keys: list[str]
    positions: dict[str, int]  # by key, of any twin
    shares: Floats  # (V,)
    relations: sparse.csr_array  # (V, V): the chance of the column's word, given the row's
    implies: sparse.csr_array  # (V, V): where that is 1
    kin: sparse.csr_array  # (V, V): of one kind and otherwise unrelated, as "cat" and "dog" are

    def find(self, keys: Iterable[str]) -> Integers:
        """Each key's position, or -1."""
        return np.array([self.positions.get(key, -1) for key in keys], int)


@cache
def vocabulary() -> Vocabulary:
    words = built_in_words()
    first = {name: twins(normal_form(name))[0] for name in words}
    keys = {key: position for position, key in enumerate(dict.fromkeys(first.values()))}
    index = {name: keys[key] for name, key in first.items()}
    relations, shares = np.eye(len(keys), dtype=np.float32), np.zeros(len(keys), np.float32)
    for word in words.values():
        row, shares[index[word.name]] = relations[index[word.name]], _SHARES[word.commonness]
        for other in word.often_with:
            row[[index[name] for name in (other, *words[other].implies)]] = _OFTEN
        row[[index[name] for name in (word.name, *word.implies)]] = 1
    direct, implies = (
        sparse.csr_array(relations),
        sparse.csr_array(relations == 1, dtype=np.float32),
    )
    kinds = implies.multiply(implies.sum(axis=0) <= _LARGEST_KIND).tocsr()
    kin = ((kinds @ kinds.T).toarray() > 0) & (relations + relations.T == 0)
    relations = np.maximum(relations, _SOMETIMES * np.minimum((direct @ direct).toarray(), 1))
    positions = {normal_form(name): position for name, position in index.items()}
    return Vocabulary(
        list(keys), positions, shares, sparse.csr_array(relations), implies, sparse.csr_array(kin)
    )


def related(photos: Sequence[Photo], keys: Sequence[str]) -> sparse.csc_array:
    """(photos, keys): whoever typed "puppy" gave an example of "dog", and half of one of "fur"."""
    words = vocabulary()
    positions = words.find(keys)
    chances = tag_matrix([photo.typed for photo in photos], words.keys) @ words.relations
    return chances.tocsc()[:, positions].multiply(positions >= 0).minimum(1).tocsc()


def keep_one_of_opposites(scores: Floats, even: float) -> None:
    """In `scores` (m, V), the weaker of "man" and "woman" holds only among several people."""
    *pairs, several = vocabulary().find(OPPOSED).reshape(-1, 2)
    for pair in pairs:
        weaker = np.arange(len(scores)), pair[scores[:, pair].argmin(axis=1)]
        scores[weaker] = np.minimum(scores[weaker], scores[:, several].max(axis=1, initial=even))


def thoroughness(photo: Photo) -> float:
    """Whoever lists what a photo shows says what it does not. "Lisbon, Oma" says no such thing."""
    return min(max(sum(key in vocabulary().positions for key in photo.typed) - 1, 0) / 2, 1)
