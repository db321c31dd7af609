"""Free text, matched with photos when someone searches for it. It needs no training."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from tagger.arrays import Floats
from tagger.encoders.interface import TextTower
from tagger.kernels import unit
from tagger.photos import Photo
from tagger.words.normal_forms import in_dictionary
from tagger.words.relations import vocabulary
from tagger.words.text_match import Pictures, TextMatch, Texts

# A text of this many words is a whole sentence.
_SENTENCE = 8
# In log-odds: how far one of a phrase's words may fall short, for each of its others.
_SHORTFALL = 2.0
# In log-odds: whoever types a whole sentence looks for one photo, and would rather see a few more.
_ONE_PHOTO = 3.5


class Phrase:
    """`text`, or else its `parts`, which are the keys of built-in words in any order."""

    def __init__(self, tower: TextTower, text: str, parts: Sequence[str] = ()) -> None:
        self._match, ordered = TextMatch.of(tower), sorted(parts)
        texts = [" ".join(ordered), " ".join(ordered[::-1])] if parts else [text]
        # A sentence in another language gains nothing from being read twice.
        foreign = " " not in texts[0] and not in_dictionary(text)
        self._texts = self._match.read(texts, foreign=foreign)
        self._sentence = min((len(texts[0].split()) - 1) / (_SENTENCE - 1), 1)
        # The photos worth judging are the nearest to this.
        self.direction: Floats = unit(self._texts.directions.sum(axis=0, keepdims=True))[0]
        self._parts = self._added_by(parts) if parts else None

    def confidence(self, photos: Sequence[Photo]) -> Floats:
        pictures = Pictures.of(photos)
        odds = self._match.log_odds(pictures, self._texts, self._sentence).mean(axis=1)
        odds += _ONE_PHOTO * self._sentence**2
        if self._parts:
            # The model sees "dog beach" in any dog.
            weakest = self._match.log_odds(pictures, self._parts).min(axis=1)
            odds = np.minimum(odds, weakest + _SHORTFALL * (len(self._parts.spread) - 1))
        return expit(odds)

    def _added_by(self, parts: Sequence[str]) -> Texts:
        """What each word adds to the others: the red of a car, and not that of a sunset."""
        words = self._match.words.directions[vocabulary().find(parts)]
        others = (np.delete(words, part, axis=0) for part in range(len(words)))
        explained = np.array([self.direction @ np.linalg.pinv(each) @ each for each in others])
        commonness = np.full(len(words), self._texts.commonness.mean())
        return self._match.along(unit(self.direction - explained), commonness)
