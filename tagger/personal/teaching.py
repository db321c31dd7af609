"""What an owner's own tags and removals add to their other photos. It needs no training."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.special import expit, logit

from tagger.arrays import Booleans, Floats
from tagger.batch.spreading import spread
from tagger.inverted_file import InvertedFile, features_of
from tagger.personal.examples import Examples
from tagger.personal.personalize import PRIOR_WEIGHTS
from tagger.photos import Photo
from tagger.scores import Scores
from tagger.similarity import Similarity
from tagger.words.kinds import UNSEEN_AT_MOST, Interpreter, Kinds

# Examples less alike than the first are a mere habit. Above the second, they show one thing.
_INCOHERENT, _PARTICULAR = 0.08, 0.35
# Once a classifier has trained on this many examples, they add half as much here.
_TRAINED_ENOUGH = 5


@dataclass(frozen=True)
class Teacher:
    interpreter: Interpreter
    similarity: Similarity
    trained: Mapping[str, int]  # each word that the model knows, and on how many examples
    without: Set[str]

    def teach(
        self,
        photos: Sequence[Photo],
        scores: Scores,
        preference: Floats,
        history: InvertedFile,
        names: Mapping[str, str],
    ) -> Scores:
        """The `scores` (m, T) of the history's tags, raised and lowered by their examples."""
        kinds = self.interpreter.interpret(history, names)
        scores = scores.raised(self._match_new_words(photos, history, kinds), "visual")
        seen = scores.confidence
        examples = Examples(photos, history, self.similarity)
        if "spreading" not in self.without:
            lent = spread(photos, history, kinds, self.similarity)
            scores = replace(scores, from_photo=lent.from_photo).raised(lent.confidence, "batch")
        scores = scores.raised(_habitual(preference, history, kinds, examples), "personal")
        unjudged = self._unjudged(history, kinds, examples)
        scores = scores.raised(possible(preference) * unjudged, "personal")
        if "examples" in self.without:
            return scores
        scores = scores.raised(self._taught(seen, history, kinds, examples), "visual")
        return replace(scores, confidence=scores.confidence * examples.kept())

    def _match_new_words(
        self, photos: Sequence[Photo], history: InvertedFile, kinds: Kinds
    ) -> Floats:
        new = kinds.descriptive & [key not in self.trained for key in history.keys]
        keys, matches = list(compress(history.keys, new)), np.zeros((len(photos), len(new)))
        log_odds = self.interpreter.log_odds(features_of(photos), keys, kinds.directions[new])
        matches[:, new] = expit(log_odds)
        return matches

    def _unjudged(self, history: InvertedFile, kinds: Kinds, examples: Examples) -> Booleans:
        """The tags that neither their text nor their examples tell how to see."""
        # Features without a text tower are too weak to judge by one example.
        enough = history.counts >= (1 if self.interpreter.built_in else 2)
        return kinds.opaque & ~(enough & (examples.coherence > _PARTICULAR))

    def _taught(
        self, seen: Floats, history: InvertedFile, kinds: Kinds, examples: Examples
    ) -> Floats:
        trained = np.array([self.trained.get(key, 0) for key in history.keys])
        supported = expit(logit(seen) + examples.evidence() / (1 + trained / _TRAINED_ENOUGH))
        # The text match beats a few varied examples, but not those of a dog called Daisy.
        particular = expit(30 * (examples.coherence - _PARTICULAR))
        alone = examples.confidence()
        described = np.maximum(supported, particular * alone)
        return np.where(kinds.descriptive, described, alone * ~kinds.occasion)


def possible(preference: Floats) -> Floats:
    """Where the pixels say little, the personalized score makes a tag possible, never sure."""
    return 0.5 * preference.clip(0, 1)


def _habitual(
    preference: Floats, history: InvertedFile, kinds: Kinds, examples: Examples
) -> Floats:
    """The chance of a tag that the owner puts on batch after batch, whatever the photos show."""
    steadiness = np.maximum(history.batch_counts - 1, 0) / (history.batch_counts + 2)
    incoherent = expit(50 * (_INCOHERENT - examples.coherence))
    ceiling = np.where(kinds.occasion, UNSEEN_AT_MOST, incoherent) * ~kinds.descriptive
    return np.clip(preference / PRIOR_WEIGHTS[0], 0, 1) * steadiness * ceiling
