"""The text match: what a photo shows, going by the encoder's text tower alone.

SigLIP is good at naming a photo's subject and poor at the rest: it finds little "sky" in a photo
of a kite. So the built-in words compete to be the subject, and each passes its share on to the
words that it implies or often comes with.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import logit, softmax

from tagger.arrays import Floats, Integers
from tagger.encoders.interface import TextTower
from tagger.kernels import unit
from tagger.words.normal_forms import normal_form
from tagger.words.vocabulary import built_in_words

# The share of ordinary photos to which a word applies, by its commonness.
_SHARES = {1: 0.001, 2: 0.005, 3: 0.02, 4: 0.08, 5: 0.25}
# The chance of a word, given one that it often comes with, and given one that is two steps away.
_OFTEN, _SOMETIMES = 0.5, 0.15
# How much a word's match counts in the contest to be the subject.
_LENIENT, _STRICT = 0.5, 3.2
# One logistic regression for all words, fitted as docs/tagging.md says.
_LIFT_WEIGHT, _MATCH_WEIGHT, _BIAS = 1.74, 0.41, 0.93
_COMMONNESS_WEIGHT = 0.54
# The same for other text, set by looking at the results for present and absent phrases.
_OTHER_WEIGHT, _OTHER_COMMONNESS_WEIGHT, _NEARNESS = 1.4, 1.1, 15


class Vocabulary(NamedTuple):
    keys: list[str]
    names: list[str]
    positions: dict[str, int]  # by key
    shares: Floats  # (V,)
    relations: sparse.csr_array  # (V, V): the chance of the column's word, given the row's
    subjects: Floats  # (V,): each word's chance of being the subject, before a photo is seen
    reach: Floats  # (V,): its chance of being the subject or coming with it

    def find(self, keys: Iterable[str]) -> Integers:
        """Each key's position, or -1."""
        return np.array([self.positions.get(key, -1) for key in keys], int)


@cache
def vocabulary() -> Vocabulary:
    words = built_in_words()
    index = {name: position for position, name in enumerate(words)}
    relations = np.eye(len(words), dtype=np.float32)
    for row, word in zip(relations, words.values(), strict=True):
        for other in word.often_with:
            row[[index[name] for name in (other, *words[other].implies)]] = _OFTEN
        row[[index[name] for name in (word.name, *word.implies)]] = 1
    direct = sparse.csr_array(relations)
    relations = np.maximum(relations, _SOMETIMES * np.minimum((direct @ direct).toarray(), 1))
    shares = np.array([_SHARES[word.commonness] for word in words.values()], np.float32)
    subjects = shares**0.4 / (shares**0.4).sum()
    keys = list(map(normal_form, words))
    positions = {key: position for position, key in enumerate(keys)}
    reach = subjects @ relations
    return Vocabulary(
        keys, list(words), positions, shares, sparse.csr_array(relations), subjects, reach
    )


@dataclass(frozen=True)
class TextMatch:
    """Shapes: m photos, d features, V built-in words, k other words."""

    centre: Floats  # (d,), of the built-in words' text vectors
    whitening: Floats  # (d, d)
    vectors: Floats  # (V, d), as `directions` gives them
    # (V,): the deviation of each word's share among photos that show nothing in particular.
    noise: Floats

    @classmethod
    def fit(cls, text: TextTower) -> Self:
        words = vocabulary()
        raw = text.encode(words.names)
        centre = raw.mean(axis=0)
        variances, axes = np.linalg.eigh(np.cov(raw, rowvar=False))
        whitening = (axes / np.sqrt(variances + variances.mean()) @ axes.T).astype(np.float32)
        vectors = unit((raw - centre) @ whitening)
        mixtures = words.relations.T @ (words.subjects[:, None] * vectors) / words.reach[:, None]
        noise = np.linalg.norm(mixtures - words.subjects @ vectors, axis=1)
        return cls(centre, whitening, vectors, noise)

    def directions(self, raw: Floats) -> Floats:
        """Unit rows for text vectors (k, d), without what all words have in common."""
        return unit((raw - self.centre) @ self.whitening)

    def built_in(self, features: Floats, positions: Integers) -> Floats:
        """(m, len(positions)): the log-odds that each photo shows each of these built-in words."""
        words = vocabulary()
        matches = self.matches(self.vectors @ features.T)
        relations, reach = words.relations[:, positions], words.reach[positions]
        lift = np.log(_contest(matches, _LENIENT, relations) / reach) / self.noise[positions]
        prior = _COMMONNESS_WEIGHT * np.log(words.shares[positions] * reach) + _BIAS
        log_odds = _LIFT_WEIGHT * lift + _MATCH_WEIGHT * matches[positions].T + prior
        # A word that clearly beats all others is there, however rare, and so is what it implies.
        return np.maximum(log_odds, logit(0.95 * _contest(matches, _STRICT, relations == 1)))

    def matches(self, cosines: Floats) -> Floats:
        """Cosines to `directions`, in deviations of an unrelated photo's."""
        return cosines * len(self.centre) ** 0.5

    def other(self, cosines: Floats, directions: Floats) -> Floats:
        """(m, k): the log-odds for any text, from photos' cosines to its `directions` (k, d).

        A text is presumed about as common as the built-in words nearest to it: "a red car" takes
        less evidence than "a platypus".
        """
        nearest = softmax(_NEARNESS * directions @ self.vectors.T, axis=1)
        prior = _OTHER_COMMONNESS_WEIGHT * nearest @ np.log(vocabulary().shares)
        return _OTHER_WEIGHT * self.matches(cosines) + prior


def _contest(matches: Floats, sharpness: float, relations: sparse.csr_array) -> Floats:
    """A softmax over the words' `matches` (V, m), passed on through `relations` (V, k): (m, k)."""
    subjects = vocabulary().subjects
    claims = matches - matches.max(axis=0)
    claims *= sharpness
    np.exp(claims, out=claims)
    return (relations.T.multiply(subjects) @ claims / (subjects @ claims)).T
