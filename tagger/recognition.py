"""What a photo shows, going by its pixels: the text match and the classifiers, fused.

Shapes: m photos, K words: the built-in ones, and then the library's other learned tags.
"""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from tagger.arrays import Floats
from tagger.calibration import fit_weights
from tagger.classifiers import Classifiers, Scores, trust
from tagger.encoders.interface import TextTower
from tagger.lexicon import is_content
from tagger.matching import vocabulary
from tagger.meanings import Interpreter, Meanings, without_text
from tagger.photos import Photo
from tagger.statements import Statements, features_of

MAX_LEARNED_TAGS = 1500
# With less than this, there is nothing to check a classifier against. Examples carry such tags.
_MIN_EXAMPLES, _MIN_BATCHES, _MIN_PHOTOS = 3, 2, 20
# No photo surely shows a place or a year, however much it looks like others that have it.
UNSEEN_AT_MOST = 0.4


class Recognized(NamedTuple):
    log_odds: Floats  # (m, K), that the photo shows the word
    afsvm: Floats  # (m, K): AFSVM's probability that someone types it. Zero if it is not learned.


@dataclass(frozen=True)
class Learned:
    classifiers: Classifiers
    meanings: Meanings
    weights: Floats  # (T, 4), for a constant, the text match, the ridge and AFSVM


@dataclass(frozen=True)
class Recognizer:
    interpreter: Interpreter | None
    learned: Learned | None

    @classmethod
    def fit(
        cls,
        photos: Sequence[Photo],
        text: TextTower | None,
        names: Mapping[str, str],
        without: Set[str],
    ) -> Self:
        interpreter = Interpreter.fit(text) if text else None
        if not (keys := _learnable(photos)):
            return cls(interpreter, None)
        said = Statements.of(photos, keys)
        meanings = interpreter.interpret(said, text, names) if interpreter and text else None
        words = meanings.directions[meanings.descriptive][:200] if meanings else None
        meanings = meanings or without_text(said)
        classifiers, scores = Classifiers.fit(said, words)
        matches = _text_log_odds(interpreter, said.features, keys, meanings.directions)
        weights = _calibrate(said, meanings, matches, scores, without)
        return cls(interpreter, Learned(classifiers, meanings, weights))

    @cached_property
    def columns(self) -> dict[str, int]:
        built_in = vocabulary().keys if self.interpreter else []
        keys = dict.fromkeys([*built_in, *self._learned_keys])
        return {key: column for column, key in enumerate(keys)}

    @property
    def training(self) -> Statements | None:
        return self.learned.classifiers.training if self.learned else None

    @property
    def _learned_keys(self) -> list[str]:
        return self.training.keys if self.training else []

    def recognize(self, photos: Sequence[Photo], keys: Sequence[str]) -> Recognized:
        """For some of `columns`."""
        features = features_of(photos)
        tag_of = {key: tag for tag, key in enumerate(self._learned_keys)}
        tag = np.array([tag_of.get(key, -1) for key in keys], int)
        at, tags = np.flatnonzero(tag >= 0), tag[tag >= 0]
        directions = np.zeros((len(keys), features.shape[1]), np.float32)
        if self.learned:
            directions[at] = self.learned.meanings.directions[tags]
        log_odds = _text_log_odds(self.interpreter, features, keys, directions)
        afsvm = np.zeros_like(log_odds)
        if self.learned and len(tags):
            scores = self.learned.classifiers.score(photos, tags)
            constant, *weights = self.learned.weights[tags].T
            evidence = log_odds[:, at], scores.ridge, scores.svm
            fused = constant + sum(w * each for w, each in zip(weights, evidence, strict=True))
            ceiling = np.where(self.learned.meanings.unseen[tags], UNSEEN_AT_MOST, 1)
            log_odds[:, at] = -np.logaddexp(-fused, np.log(1 / ceiling - 1 + 1e-9))
            afsvm[:, at] = scores.probabilities
        return Recognized(log_odds, afsvm)


def _learnable(photos: Sequence[Photo]) -> list[str]:
    """The commonest tags first."""
    if len(photos) < _MIN_PHOTOS:
        return []
    examples = Counter(key for photo in photos for key in photo.typed)
    batches = Counter(key for key, _ in {(k, p.batch) for p in photos for k in p.typed})
    keys = [k for k, n in examples.items() if n >= _MIN_EXAMPLES and batches[k] >= _MIN_BATCHES]
    return sorted(filter(is_content, keys), key=lambda k: (-examples[k], k))[:MAX_LEARNED_TAGS]


def _text_log_odds(
    interpreter: Interpreter | None, features: Floats, keys: Sequence[str], directions: Floats
) -> Floats:
    if interpreter is None:
        return np.zeros((len(features), len(keys)), np.float32)
    position = np.array([vocabulary().positions.get(key, -1) for key in keys], int)
    built_in = position >= 0
    log_odds = np.empty((len(features), len(keys)), np.float32)
    log_odds[:, ~built_in] = interpreter.match.alone(features @ directions[~built_in].T)
    if built_in.any():
        log_odds[:, built_in] = interpreter.match.built_in(features)[:, position[built_in]]
    return log_odds


def _calibrate(
    said: Statements, meanings: Meanings, matches: Floats, scores: Scores, without: Set[str]
) -> Floats:
    evidence = np.stack([np.ones_like(matches.T), matches.T, scores.ridge.T, scores.svm.T], axis=1)
    descriptive = meanings.descriptive[:, None]
    prior = np.where(descriptive, [0, 0.9, 0.1, 0.1, -1.5], [-5, 0, 0.3, 0.2, 0.5])
    spread = np.where(descriptive, [0.3, 0.1, 0.2, 0.2, 1.5], [2, 0, 0.7, 0.7, 0.7])
    for column, stage in [(2, "ridge"), (3, "afsvm")]:
        if stage in without:
            prior[:, column] = spread[:, column] = 0
    typed = said.typed.T.toarray()
    weights = trust(said) + 3 * said.removed.T.toarray()
    return fit_weights(evidence, typed, weights, prior, spread)[:, :-1]
