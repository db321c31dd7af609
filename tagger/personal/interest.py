"""How much an owner cares for each word, by which a list is ordered beside its odds."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tagger.arrays import Floats, Integers
from tagger.personal.personalize import PRIOR_WEIGHTS
from tagger.photos import Photo
from tagger.scores import Columns
from tagger.words.relations import vocabulary
from tagger.words.restraint import FILLER, may_infer

# The interest that is left to filler, and to a typed word that says nothing of the picture.
_FILLER, _ASIDE = 0.12, 0.015
# The powers of a word's rarity and its personalized score in an owner's interest, and of its
# popularity for a word that is not theirs.
_RARITY, _PERSONAL, _POPULARITY = 0.4, 0.3, 0.3
# A word borrowed from other owners counts as if it had been typed so seldom.
_BORROWED = 0.1
# An owner's vocabulary is presumed open until it has stayed the same for about this many tags.
_OPEN_FOR = 30


class Interest:
    """For the K shared words, of which the first are `built_in`.

    `prevalence` (K,) is the share of the library that shows each, and `uses` (K,) how often it was
    typed.
    """

    def __init__(self, built_in: int, prevalence: Floats, uses: Integers) -> None:
        self._prevalence, words = prevalence, vocabulary()
        # Until people have typed much, "cat" is presumed to interest them more than "nature".
        presumed = np.full(len(uses), _BORROWED, np.float32)
        presumed[:built_in] = uses[:built_in] + 0.3 / np.sqrt(words.shares[:built_in])
        self._popularity = (presumed / presumed.max(initial=1)) ** _POPULARITY
        self._borrowed = float(_BORROWED / presumed.max(initial=1)) ** _POPULARITY
        self._popularity[:built_in] *= np.where(
            np.isin(words.keys[:built_in], [*FILLER]), _FILLER, 1
        )

    def of(
        self, photos: Sequence[Photo], columns: Columns, personal: Floats, history: Sequence[Photo]
    ) -> Floats:
        """(m, K): for one owner's photos, given their `personal` scores. A row's highest is 1."""
        uses = Counter(key for photo in history for key in photo.typed)
        own, counts = columns.of(uses), np.array(list(uses.values()))
        # Good and Turing's chance that the owner's next tag is a word that they have never used.
        openness = ((counts == 1).sum() + _OPEN_FOR) / (counts.sum() + _OPEN_FOR)
        popularity = columns.padded(self._popularity, self._borrowed)
        popularity[own[own >= len(self._popularity)]] = 1
        interest = np.tile(popularity * np.float32(openness), (len(photos), 1))
        if len(history) > 1:
            interest[:, own] = self._in_own(columns, personal, own, counts, len(history))
        for row, photo in enumerate(photos):
            typed = columns.of(photo.typed)
            least = np.where(typed < len(self._popularity), popularity[typed], 1)
            interest[row, typed] = np.maximum(interest[row, typed], least)
            asides = columns.of(key for key in photo.typed if not may_infer(key))
            interest[row, asides] = _ASIDE * openness
        return interest / interest.max(axis=1, keepdims=True, initial=1e-9)

    def _in_own(
        self, columns: Columns, personal: Floats, own: Integers, counts: Integers, photos: int
    ) -> Floats:
        """In an owner's own words: those that they type when they could, and rare ones most."""
        could = photos * columns.padded(self._prevalence, 0)[own]
        diligence = np.minimum((counts + 3) / (could + 3), 1)
        rarity = counts.max(initial=1) / counts
        # Against the score that the owner's preference alone would give.
        lift = (personal[:, own].clip(0) + 0.01) / (PRIOR_WEIGHTS[0] * counts / photos + 0.01)
        return diligence * rarity**_RARITY * lift**_PERSONAL
