"""What an owner's own tags and removals add to their other photos. It needs no training."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from tagger.arrays import Floats
from tagger.batch.spreading import spread
from tagger.inverted_file import InvertedFile
from tagger.personal.examples import Examples
from tagger.photos import Photo
from tagger.scores import Scores
from tagger.similarity import Similarity
from tagger.visual.recognition import MIN_EXAMPLES
from tagger.words.kinds import GUESS_AT_MOST, Interpreter, Kinds
from tagger.words.relations import vocabulary
from tagger.words.text_match import Pictures

# Examples more alike than this show one thing.
_PARTICULAR = 0.35
# Examples of a built-in word mostly repeat what its text match knows, so they count for this much.
_OF_BUILT_IN = 0.3


class Hints(NamedTuple):
    """Each is (m, T)."""

    preference: Floats  # the personalized score
    classified: Floats  # a rare tag's confidence by its own classifier, or 0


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
        hints: Hints,
        history: InvertedFile,
        kinds: Kinds,
    ) -> Scores:
        """The `scores` (m, T) of the history's tags, raised and lowered by their examples."""
        scores = scores.raised(self._match_new_words(photos, history, kinds), "visual")
        seen = scores.confidence * np.where(kinds.person, GUESS_AT_MOST, 1)
        scores = replace(scores, confidence=seen)
        examples, kept = Examples(photos, history, self.similarity), 1.0 - kinds.withheld
        if "spreading" not in self.without:
            lent = spread(photos, history, kinds, self.similarity)
            scores = replace(scores, from_photo=lent.from_photo).raised(lent.confidence, "batch")
        # Features without a text tower are too weak to judge by one example.
        enough = history.counts >= (1 if self.interpreter.built_in else 2)
        unjudged = kinds.opaque & ~(enough & (examples.coherence > _PARTICULAR))
        scores = scores.raised(possible(hints.preference) * unjudged, "personal")
        # Examples at hand tell one name from another better than a classifier that met no rival.
        contested = kinds.opaque & (history.counts >= MIN_EXAMPLES)
        scores = scores.raised(hints.classified * ~contested, "visual")
        if "examples" not in self.without:
            scores = scores.raised(self._taught(seen, history, kinds, examples), "visual")
            kept = kept * examples.kept()
        return replace(scores, confidence=scores.confidence * kept)

    def _match_new_words(
        self, photos: Sequence[Photo], history: InvertedFile, kinds: Kinds
    ) -> Floats:
        new = kinds.descriptive & [key not in self.trained for key in history.keys]
        keys, matches = list(compress(history.keys, new)), np.zeros((len(photos), len(new)))
        matches[:, new] = expit(self.interpreter.log_odds(Pictures.of(photos), keys, kinds))
        return matches

    def _taught(
        self, seen: Floats, history: InvertedFile, kinds: Kinds, examples: Examples
    ) -> Floats:
        trained = np.array([self.trained.get(key, 0) for key in history.keys])
        # What the classifiers have trained on must not count twice.
        untrained = (1 - trained / np.maximum(history.counts, 1)).clip(0)
        weight = untrained * np.where(vocabulary().find(history.keys) >= 0, _OF_BUILT_IN, 1)
        supported = expit(logit(seen) + examples.evidence() * weight)
        # The text match beats a few varied examples, but not those of a dog called Daisy.
        particular = expit(30 * (examples.coherence - _PARTICULAR))
        alone = examples.confidence(kinds.opaque)
        described = np.maximum(supported, particular * alone)
        resembling = alone * (kinds.opaque + GUESS_AT_MOST * kinds.person)
        return np.where(kinds.descriptive, described, resembling)


def possible(preference: Floats) -> Floats:
    """Where the pixels say little, the personalized score makes a tag possible, never sure."""
    return 0.5 * preference.clip(0, 1)
