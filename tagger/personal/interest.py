"""The order of a photo's list: by each tag's odds of being right, times its owner's interest."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tagger.arrays import Booleans, Floats, Integers
from tagger.personal.personalize import PRIOR_WEIGHTS
from tagger.photos import Photo
from tagger.scores import Columns
from tagger.words.normal_forms import is_content
from tagger.words.text_match import vocabulary

# These stand as if they were so much less sure, unless they are the owner's habit: a second name
# for one thing, a word borrowed from other owners, and a camera's name or an award.
_SYNONYM, _BORROWED, _NOT_CONTENT = 0.6, 0.7, 0.4
# The powers of a word's rarity and its personalized score in an owner's interest, and of its
# popularity for a word that is not theirs.
_RARITY, _PERSONAL, _POPULARITY = 0.4, 0.3, 0.3
# An owner's vocabulary is presumed open until it has stayed the same for about this many tags.
_OPEN_FOR = 30


class Interest:
    """For K known words, of which the first are `built_in`.

    `shared` (K,) marks those that any owner may be given. `prevalence` (K,) is the share of the
    library that shows each, and `uses` (K,) how often it was typed.
    """

    def __init__(self, built_in: int, shared: Booleans, prevalence: Floats, uses: Floats) -> None:
        self._prevalence = prevalence
        # Until people have typed much, "cat" is presumed to interest them more than "indoors".
        presumed = uses.astype(np.float32)
        presumed[:built_in] += 0.3 / np.sqrt(vocabulary().shares[:built_in])
        most = presumed.max(initial=1)
        # Other people's words rank as seldom typed, and an owner's private ones as the most.
        presumed[built_in:] = np.where(shared[built_in:], 2, most)
        self._popularity = (presumed / most) ** _POPULARITY
        implies = vocabulary().relations[:built_in, :built_in] == 1
        second_names = sparse.tril(implies * implies.T, -1).sum(axis=1)
        self._standing = np.where(shared, _BORROWED, 1).astype(np.float32)
        self._standing[:built_in] = np.where(second_names, _SYNONYM, 1)

    def priority(
        self,
        photos: Sequence[Photo],
        columns: Columns,
        confidence: Floats,
        personal: Floats,
        history: Sequence[Photo],
    ) -> Floats:
        uses = Counter(key for photo in history for key in photo.typed)
        own, counts = columns.of(uses), np.array(list(uses.values()))
        standing = columns.padded(self._standing, 1)
        standing[own[counts > 1]] = 1
        sure = confidence * standing
        # Good and Turing's chance that the owner's next tag is a word that they have never used.
        openness = ((counts == 1).sum() + _OPEN_FOR) / (counts.sum() + _OPEN_FOR)
        popularity = columns.padded(self._popularity, 1)
        interest = np.tile(popularity * np.float32(openness), (len(sure), 1))
        if len(history) > 1:
            interest[:, own] = self._interest(columns, personal, own, counts, len(history))
        for row, photo in enumerate(photos):
            typed = columns.of(photo.typed)
            interest[row, typed] = np.maximum(interest[row, typed], popularity[typed])
            noise = columns.of(key for key in photo.typed if not is_content(key))
            sure[row, noise] = _NOT_CONTENT
            interest[row, noise] = openness * popularity.min(initial=1)
        return sure / (1.02 - sure) * interest

    def _interest(
        self, columns: Columns, personal: Floats, own: Integers, counts: Integers, photos: int
    ) -> Floats:
        """In an owner's own words: those that they type when they could, and rare ones most."""
        could = photos * columns.padded(self._prevalence, 0)[own]
        diligence = np.minimum((counts + 3) / (could + 3), 1)
        rarity = counts.max(initial=1) / counts
        # Against the score that the owner's preference alone would give.
        lift = (personal[:, own].clip(0) + 0.01) / (PRIOR_WEIGHTS[0] * counts / photos + 0.01)
        return diligence * rarity**_RARITY * lift**_PERSONAL
