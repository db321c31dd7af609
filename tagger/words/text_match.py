"""The text match: what a photo shows, going by the encoder's text tower alone.

SigLIP scores a general word low even where it is true, so a word is judged against how it scores on
ordinary photos. The whole photo tells its subject, and the best region a thing in a corner.

Shapes: m photos, d features, V built-in words, k texts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from more_itertools import chunked, map_reduce
from scipy import sparse
from scipy.special import expit, softmax

from tagger import regions
from tagger.arrays import Floats, Integers
from tagger.encoders.interface import TextTower
from tagger.inverted_file import features_of
from tagger.kernels import unit
from tagger.photos import Photo
from tagger.words.normal_forms import normal_form
from tagger.words.relations import OPPOSED, keep_one_of_opposites, vocabulary
from tagger.words.vocabulary import built_in_words

# How closely a text's commonness follows the nearest built-in word's.
_NEARNESS = 15
# A word has so many rivals at most, each this near in meaning.
_RIVALS, _RIVAL_COSINE = 12, 0.2
# In deviations: how far a rival may lead before that counts against a word, and what decides.
_TOLERATED_LEAD, _CLEAR_LEAD = 1.0, 3.0
_PHOTOS_AT_ONCE = 256


class Pictures(NamedTuple):
    features: Floats  # (m, d)
    regions: Sequence[bytes | None]

    @classmethod
    def of(cls, photos: Sequence[Photo]) -> Self:
        return cls(features_of(photos), [photo.regions for photo in photos])

    @classmethod
    def wholes(cls, features: Floats) -> Self:
        return cls(features, [None] * len(features))

    def weigh(self, weights: Floats, evidence: Sequence[Floats]) -> Floats:
        """Each photo's sum, by the row of `weights` that suits whether it has regions."""
        rows = weights[[int(each is not None) for each in self.regions]].astype(np.float32)
        return np.add.reduce([w[:, None] * each for w, each in zip(rows.T, evidence, strict=True)])


@dataclass(frozen=True)
class Texts:
    directions: Floats  # (k, d), unit rows without what all words have in common
    commonness: Floats  # (k,), the log of the share of photos that are presumed to show it
    spread: Floats  # (k,), the deviation of its cosine among ordinary photos' regions

    def take(self, rows: Integers) -> Self:
        return type(self)(self.directions[rows], self.commonness[rows], self.spread[rows])


class TextMatch:
    def __init__(self, text: TextTower) -> None:
        self._text, self._parameters, words = text, text.parameters, vocabulary()
        raw = text.encode(list(built_in_words()))
        self._centre = raw.mean(axis=0)
        self._usual = text.parameters.ordinary.whole if text.parameters.ordinary else 0
        # A cosine between unrelated vectors deviates by the inverse of this.
        self._scale = raw.shape[1] ** 0.5
        positions = words.find(map(normal_form, built_in_words()))
        spellings = map_reduce(range(len(raw)), positions.__getitem__).values()
        directions = unit(np.array([raw[rows].mean(axis=0) for rows in spellings]) - self._centre)
        self.words = self.along(directions, np.log(words.shares))
        nearness = directions @ directions.T * words.kin.toarray()
        nearest = np.argsort(-nearness, axis=1)[:, :_RIVALS]
        close = np.take_along_axis(nearness, nearest, axis=1) > _RIVAL_COSINE
        self._rivals = np.where(close, nearest, np.arange(len(nearest))[:, None])

    @staticmethod
    @lru_cache(1)
    def of(text: TextTower) -> "TextMatch":
        return TextMatch(text)

    def read(self, texts: Sequence[str], *, foreign: bool = False) -> Texts:
        """A text is presumed about as common as the built-in words nearest to it.

        So "a red car" takes less evidence than "a platypus". An English caption around a
        `foreign` word can mislead the tower, so that is also read bare.
        """
        positions = vocabulary().find(map(normal_form, texts))
        directions, new = self.words.directions[positions], positions < 0
        if unknown := list(compress(texts, new)):
            directions[new] = unit(self._text.encode(unknown) - self._centre)
            if foreign:
                bare = unit(self._text.encode(unknown, bare=True) - self._centre)
                directions[new] = unit(directions[new] + bare)
        nearest = softmax(_NEARNESS * directions @ self.words.directions.T, axis=1)
        commonness = np.where(
            new, nearest @ self.words.commonness, self.words.commonness[positions]
        )
        return self.along(directions, commonness)

    def lift(self, features: Floats, texts: Texts) -> Floats:
        """(m, k): how much better whole photos match than ordinary ones, in deviations."""
        return (features - self._usual) @ texts.directions.T * self._scale

    def agreement(self, features: Floats, texts: Texts) -> Floats:
        """(k,): the `lift` of each text for its own row of `features`."""
        return ((features - self._usual) * texts.directions).sum(axis=1) * self._scale

    def evidence(self, pictures: Pictures, texts: Texts) -> list[Floats]:
        """Each is (m, k): a constant, the commonness, the whole's match, and the best region's."""
        whole = self.lift(pictures.features, texts)
        best, ordinary = np.zeros_like(whole), self._parameters.ordinary
        usual = texts.directions @ ordinary.region if ordinary else 0
        packed = {row: each for row, each in enumerate(pictures.regions) if each}
        for rows in chunked(packed, _PHOTOS_AT_ONCE):
            cosines = regions.best_cosines([packed[row] for row in rows], texts.directions)
            best[rows] = (cosines - usual) / texts.spread
        return [np.ones_like(whole), np.broadcast_to(texts.commonness, whole.shape), whole, best]

    def log_odds(self, pictures: Pictures, texts: Texts, sentence: float = 0) -> Floats:
        """(m, k), for any texts. `sentence` goes from 0 for one word to 1 for a whole caption."""
        weights = (1 - sentence) * self._parameters.word + sentence * self._parameters.sentence
        return pictures.weigh(weights, self.evidence(pictures, texts))

    def related_evidence(self, pictures: Pictures, positions: Integers) -> list[Floats]:
        """Each is (m, len(positions)): what the other built-in words say about these.

        A poodle speaks for "dog", and a kite for "sky". A far better match for "dog" speaks
        against "cat", and so against "kitten".
        """
        words = vocabulary()
        relations, telling, narrowing, broader = _around(tuple(positions.tolist()))
        odds = np.zeros((len(pictures.features), len(words.keys)), np.float32)
        odds[:, telling] = self.log_odds(pictures, self.words.take(telling))
        own = odds[:, positions]
        narrower = _highest(odds, narrowing) - own
        company = np.log((expit(odds) @ relations - expit(own)).clip(0) + 0.05)
        usual = np.log(words.shares @ relations - words.shares[positions] + 0.05)
        whole = self.lift(pictures.features, self.words)
        lead = _highest(whole.T[self._rivals].max(axis=1).T - whole, broader)
        # A rival takes away a share of what the word can claim, and so nothing where that is nil.
        rivalry = np.tanh((lead - _TOLERATED_LEAD).clip(0) / _CLEAR_LEAD) * np.logaddexp(0, own)
        return [np.ones_like(own), own, narrower, company - usual, rivalry]

    def built_in(self, pictures: Pictures, positions: Integers) -> Floats:
        """(m, len(positions)): the log-odds that each photo shows each of these built-in words."""
        words = vocabulary()
        opposed = words.find(OPPOSED)
        needed = np.union1d(positions, opposed if np.isin(opposed, positions).any() else positions)
        odds = np.zeros((len(pictures.features), len(words.keys)), np.float32)
        for start in range(0, len(odds), _PHOTOS_AT_ONCE):
            rows = slice(start, start + _PHOTOS_AT_ONCE)
            some = Pictures(pictures.features[rows], pictures.regions[rows])
            evidence = self.related_evidence(some, needed)
            odds[rows, needed] = some.weigh(self._parameters.related, evidence)
        keep_one_of_opposites(odds, even=0)
        return odds[:, positions]

    def along(self, directions: Floats, commonness: Floats) -> Texts:
        spread = np.full(len(directions), 1.25 / self._scale, np.float32)
        if ordinary := self._parameters.ordinary:
            spread = np.sqrt(((directions @ ordinary.axes.T) ** 2).sum(axis=1) + ordinary.rest)
        return Texts(directions, commonness, spread)


@lru_cache(8)
def _around(
    positions: tuple[int, ...],
) -> tuple[sparse.csr_array, Integers, sparse.csr_array, sparse.csr_array]:
    """The relations to these words, the words that have any, their narrower and broader ones."""
    words, at = vocabulary(), np.array(positions, int)
    relations = words.relations[:, at]
    telling = np.flatnonzero(relations.sum(axis=1))
    return relations, telling, words.implies[:, at].T.tocsr(), words.implies[at]


def _highest(values: Floats, groups: sparse.csr_array) -> Floats:
    """(m, G): the highest of `values` (m, V) in each of the `groups` (G, V). None is empty."""
    return np.maximum.reduceat(values[:, groups.indices], groups.indptr[:-1], axis=1)
