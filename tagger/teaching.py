"""What an owner's own tags and removals add to their other photos. It needs no training."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.special import expit, logit

from tagger.arrays import Booleans, Floats
from tagger.examples import Examples
from tagger.habits import PRIOR_WEIGHTS
from tagger.likeness import Likeness
from tagger.meanings import UNSEEN_AT_MOST, Interpreter, Meanings
from tagger.sheet import Sheet
from tagger.spreading import carry
from tagger.statements import Statements, features_of

# Examples less alike than the first are a mere habit. Above the second, they show one thing.
_INCOHERENT, _PARTICULAR = 0.08, 0.35
# Once a classifier has trained on this many examples, they add half as much here.
_TRAINED_ENOUGH = 5


@dataclass(frozen=True)
class Teacher:
    interpreter: Interpreter
    likeness: Likeness
    trained: Mapping[str, int]  # each word that the model knows, and on how many examples
    without: Set[str]

    def teach(self, sheet: Sheet, history: Statements, names: Mapping[str, str]) -> None:
        """Raise and lower the confidences of the history's tags."""
        columns = sheet.columns(history.keys)
        meanings = self.interpreter.interpret(history, names)
        self._match_new_words(sheet, history, meanings)
        seen = sheet.confidence[:, columns]
        examples = Examples(sheet.photos, history, self.likeness)
        if "spreading" not in self.without:
            carried = carry(sheet.photos, history, meanings, self.likeness)
            sheet.from_photo[:, columns] = carried.from_photo
            sheet.raise_to(columns, carried.confidence, "batch")
        habitual = _habitual(sheet.personal[:, columns], history, meanings, examples)
        sheet.raise_to(columns, habitual, "personal")
        sheet.presume(columns[self._unjudged(history, meanings, examples)])
        if "examples" not in self.without:
            sheet.raise_to(columns, self._taught(seen, history, meanings, examples), "visual")
            sheet.confidence[:, columns] *= examples.spared()

    def _match_new_words(self, sheet: Sheet, history: Statements, meanings: Meanings) -> None:
        new = meanings.descriptive & [key not in self.trained for key in history.keys]
        keys = list(compress(history.keys, new))
        log_odds = self.interpreter.log_odds(
            features_of(sheet.photos), keys, meanings.directions[new]
        )
        sheet.raise_to(sheet.columns(keys), expit(log_odds), "visual")

    def _unjudged(self, history: Statements, meanings: Meanings, examples: Examples) -> Booleans:
        """The tags that neither their text nor their examples tell how to see."""
        # Features without a text tower are too weak to judge by one example.
        enough = history.counts >= (1 if self.interpreter.built_in else 2)
        return meanings.opaque & ~(enough & (examples.coherence > _PARTICULAR))

    def _taught(
        self, seen: Floats, history: Statements, meanings: Meanings, examples: Examples
    ) -> Floats:
        trained = np.array([self.trained.get(key, 0) for key in history.keys])
        supported = expit(logit(seen) + examples.evidence() / (1 + trained / _TRAINED_ENOUGH))
        # The text match beats a few varied examples, but not those of a dog called Daisy.
        particular = expit(30 * (examples.coherence - _PARTICULAR))
        alone = examples.confidence()
        described = np.maximum(supported, particular * alone)
        return np.where(meanings.descriptive, described, alone * ~meanings.occasion)


def _habitual(
    preference: Floats, history: Statements, meanings: Meanings, examples: Examples
) -> Floats:
    """The chance of a tag that the owner puts on batch after batch, whatever the photos show."""
    steadiness = np.maximum(history.batch_counts - 1, 0) / (history.batch_counts + 2)
    incoherent = expit(50 * (_INCOHERENT - examples.coherence))
    ceiling = np.where(meanings.occasion, UNSEEN_AT_MOST, incoherent) * ~meanings.descriptive
    return np.clip(preference / PRIOR_WEIGHTS[0], 0, 1) * steadiness * ceiling
