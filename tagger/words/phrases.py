"""Free text, matched with photos when someone searches for it. It needs no training."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from tagger.arrays import Floats
from tagger.encoders.interface import TextTower
from tagger.kernels import unit
from tagger.photos import Photo
from tagger.words.relations import vocabulary
from tagger.words.text_match import Pictures, TextMatch

# A text of this many words is a whole sentence.
_SENTENCE = 8
# In log-odds: how far one of a phrase's words may fall short, while the phrase holds.
_SHORTFALL = 2.0
# In log-odds: whoever types a whole sentence looks for one photo, and would rather see a few more.
_ONE_PHOTO = 3.5


class Phrase:
    """`text`, or else its `parts`, which are the keys of built-in words in any order."""

    def __init__(self, tower: TextTower, text: str, parts: Sequence[str] = ()) -> None:
        self._match, self._parts = TextMatch.of(tower), vocabulary().find(parts)
        ordered = sorted(parts)
        self._texts = self._match.read(
            [" ".join(ordered), " ".join(ordered[::-1])] if parts else [text]
        )
        self._sentence = min((len((" ".join(parts) or text).split()) - 1) / (_SENTENCE - 1), 1)
        # The photos worth judging are the nearest to this.
        self.direction: Floats = unit(self._texts.directions.sum(axis=0, keepdims=True))[0]

    def confidence(self, photos: Sequence[Photo]) -> Floats:
        pictures = Pictures.of(photos)
        odds = self._match.log_odds(pictures, self._texts, self._sentence).mean(axis=1)
        odds += _ONE_PHOTO * self._sentence**2
        if len(self._parts):
            # The model sees "dog beach" in any dog.
            each = self._match.log_odds(pictures, self._match.words.take(self._parts))
            odds = np.minimum(odds, each.min(axis=1) + _SHORTFALL)
        return expit(odds)
