"""What a photo shows, going by its pixels: the text match and the classifiers, fused.

Shapes: m photos, T learned tags, K words asked for.
"""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import expit

from tagger.arrays import Floats, Integers
from tagger.inverted_file import InvertedFile, features_of, tag_matrix
from tagger.photos import Photo
from tagger.visual.calibration import fit_weights
from tagger.visual.classifiers import Classifiers, Scores
from tagger.words.kinds import UNSEEN_AT_MOST, Interpreter, Kinds
from tagger.words.normal_forms import is_content
from tagger.words.text_match import vocabulary

MAX_LEARNED_TAGS = 1500
# With less than this, there is nothing to check a classifier against. Examples carry such tags.
_MIN_EXAMPLES, _MIN_BATCHES, _MIN_PHOTOS = 3, 2, 20
_WORDS_IN_AFSVM = 200
_REMOVED_TRUST = 4

# The priors of a tag's calibration: (mean, deviation) for a word that describes photos, which
# starts from its text match, and for any other, which is presumed rare and diligently typed.
_PRIORS = {
    "constant": [(-0.25, 0.2), (-5.0, 2.0)],
    "text": [(0.82, 0.05), (0.0, 0.0)],
    "typed": [(0.0, 0.15), (0.3, 0.7)],
    "implied": [(0.48, 0.1), (0.0, 0.0)],
    "svm": [(0.1, 0.1), (0.2, 0.5)],
    "diligence": [(-1.5, 1.5), (0.5, 0.7)],
}
_STAGE_OF = {"typed": "ridge", "implied": "ridge", "svm": "afsvm"}


class Recognized(NamedTuple):
    confidence: Floats  # (m, K), that the photo shows the word
    afsvm: Floats  # (m, K): AFSVM's probability that someone types it. Zero if it is not learned.


@dataclass(frozen=True)
class Learned:
    """The library's common tags, each with its classifiers and their calibration."""

    inverted: InvertedFile
    kinds: Kinds
    classifiers: Classifiers
    weights: Floats  # (T, 5), in the order of `_PRIORS`

    @classmethod
    def fit(
        cls,
        photos: Sequence[Photo],
        interpreter: Interpreter,
        names: Mapping[str, str],
        without: Set[str],
    ) -> Self | None:
        """None if there is too little to learn from."""
        if not (keys := _learnable(photos)):
            return None
        photos = sorted(photos, key=lambda photo: photo.id)
        inverted = InvertedFile.of(photos, keys)
        kinds = interpreter.interpret(inverted, names)
        words = kinds.directions[kinds.descriptive][:_WORDS_IN_AFSVM]
        classifiers, scores = Classifiers.fit(inverted, _implied(photos, inverted), words)
        matches = interpreter.log_odds(inverted.features, keys, kinds.directions)
        return cls(
            inverted, kinds, classifiers, _calibrate(inverted, kinds, matches, scores, without)
        )

    def fuse(self, photos: Sequence[Photo], tags: Integers, matches: Floats) -> Recognized:
        """For the tags in these columns of `said`, whose text gives the log-odds `matches`."""
        scores = self.classifiers.score(photos, tags)
        terms = zip(self.weights[tags].T, _evidence(matches, scores), strict=True)
        confidence = expit(sum(weights * evidence for weights, evidence in terms))
        confidence[:, self.kinds.unseen[tags]] *= UNSEEN_AT_MOST
        return Recognized(confidence, scores.probabilities)


def recognize(
    photos: Sequence[Photo], keys: Sequence[str], interpreter: Interpreter, learned: Learned | None
) -> Recognized:
    """For built-in words and learned tags."""
    features = features_of(photos)
    tags = learned.inverted.columns(keys) if learned else np.full(len(keys), -1)
    known = tags >= 0
    directions = np.zeros((len(keys), features.shape[1]), np.float32)
    if learned:
        directions[known] = learned.kinds.directions[tags[known]]
    matches = interpreter.log_odds(features, keys, directions)
    confidence, afsvm = expit(matches), np.zeros_like(matches)
    if learned and known.any():
        confidence[:, known], afsvm[:, known] = learned.fuse(photos, tags[known], matches[:, known])
    return Recognized(confidence, afsvm)


def _learnable(photos: Sequence[Photo]) -> list[str]:
    """The commonest tags first."""
    if len(photos) < _MIN_PHOTOS:
        return []
    examples = Counter(key for photo in photos for key in photo.typed)
    batches = Counter(key for key, _ in {(k, p.batch) for p in photos for k in p.typed})
    keys = [k for k, n in examples.items() if n >= _MIN_EXAMPLES and batches[k] >= _MIN_BATCHES]
    return sorted(filter(is_content, keys), key=lambda k: (-examples[k], k))[:MAX_LEARNED_TAGS]


def _implied(photos: Sequence[Photo], inverted: InvertedFile) -> sparse.csc_array:
    """(n, T): whoever typed "puppy" gave an example of "dog", and half of one of "fur"."""
    words = vocabulary()
    positions = words.find(inverted.keys)
    related = tag_matrix([photo.typed for photo in photos], words.keys) @ words.relations
    implied = (
        related.tocsc()[:, positions].multiply(positions >= 0).minimum(1).maximum(inverted.typed)
    )
    return sparse.csc_array(implied - implied.multiply(inverted.removed), dtype=np.float32)


def _evidence(matches: Floats, scores: Scores) -> list[Floats]:
    return [np.ones_like(matches), matches, scores.typed, scores.implied, scores.svm]


def _calibrate(
    inverted: InvertedFile, kinds: Kinds, matches: Floats, scores: Scores, without: Set[str]
) -> Floats:
    table = np.array([np.multiply(p, _STAGE_OF.get(k) not in without) for k, p in _PRIORS.items()])
    prior, spread = table[:, np.where(kinds.descriptive, 0, 1)].T
    trust = 1 + (_REMOVED_TRUST - 1) * inverted.removed.toarray()
    weights = fit_weights(
        _evidence(matches, scores), inverted.typed.toarray(), trust, prior, spread
    )
    return weights[:, :-1]
