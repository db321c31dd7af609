"""What a photo shows, going by its pixels: the text match and the classifiers, fused.

Shapes: m photos, T learned tags, K words asked for.
"""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import expit

from tagger.arrays import Floats, Integers
from tagger.inverted_file import InvertedFile
from tagger.photos import Photo
from tagger.similarity import Similarity
from tagger.visual.calibration import fit_weights
from tagger.visual.classifiers import Classifiers, Decisions
from tagger.words.kinds import GUESS_AT_MOST, Interpreter, Kinds
from tagger.words.relations import related, thoroughness, vocabulary
from tagger.words.restraint import may_infer
from tagger.words.text_match import Pictures

MAX_LEARNED_TAGS = 1500
# With less than this, there is nothing to check a classifier against. Examples carry such tags.
_MIN_EXAMPLES, _MIN_BATCHES, _MIN_PHOTOS = 3, 2, 20
_WORDS_IN_AFSVM = 400
_REMOVED_TRUST = 4
# A tag's calibration starts from priors for each kind of `evidence`, and then for its diligence.
# A word that describes photos has fitted means. Any other is presumed rare and diligently typed.
_DESCRIPTIVE_SPREAD = (0.2, 0.05, 0.15, 0.1, 0.1, 1.5)
_OTHER_MEAN, _OTHER_SPREAD = (-5.0, 0.0, 0.3, 0.0, 0.2, 0.5), (2.0, 0.0, 0.7, 0.0, 0.5, 0.7)
_DILIGENCE = -1.5
_STAGES = ("", "", "ridge", "ridge", "afsvm", "")
# Examples less alike than this are alike by chance.
_CHANCE = 0.1


class Recognized(NamedTuple):
    confidence: Floats  # (m, K), that the photo shows the word
    afsvm: Floats  # (m, K): AFSVM's probability that someone types it. Zero if it is not learned.


@dataclass(frozen=True)
class Learned:
    """The library's common tags, shared ones first, each with its classifiers and calibration."""

    inverted: InvertedFile
    owners: list[str]  # (T,): whose private word each is, or ""
    kinds: Kinds
    prelearned: list[str]  # the built-in words whose text match AFSVM takes
    classifiers: Classifiers
    weights: Floats  # (T, 5), for `evidence`
    # (T, d): a photo's dot product is 1 if it resembles the examples as much as they do each other.
    prototypes: Floats

    @classmethod
    def fit(
        cls,
        photos: Sequence[Photo],
        interpreter: Interpreter,
        similarity: Similarity,
        names: Mapping[str, str],
        shared: Set[str],
        without: Set[str],
    ) -> Self | None:
        """None if there is too little to learn from."""
        photos = sorted(photos, key=lambda photo: photo.id)
        if not (words := _learnable(photos, {*shared, *interpreter.built_in})):
            return None
        owners, keys = map(list, zip(*words, strict=True))
        inverted = InvertedFile.of(photos, keys).kept_to(owners)
        kinds, pictures = interpreter.interpret(inverted, names), Pictures.of(photos)
        prelearned = _prelearned(interpreter.built_in, keys)
        classifiers, decisions = Classifiers.fit(
            inverted,
            _implied(photos, inverted),
            interpreter.prelearned(pictures, prelearned),
            owners.count(""),
        )
        terms = evidence(interpreter.log_odds(pictures, keys, kinds), decisions)
        own = _one_keyworder(photos, inverted)
        fitted = np.column_stack([1 - own, own]) @ interpreter.parameters.fusion
        weights = _calibrate(inverted, kinds, terms, fitted, without)
        sums, counts = inverted.typed.T @ similarity.distinctive(inverted.features), inverted.counts
        coherence = ((sums**2).sum(axis=1) / counts - 1) / (counts - 1)
        prototypes = (sums / (counts * coherence.clip(_CHANCE))[:, None]).astype(np.float32)
        return cls(inverted, owners, kinds, prelearned, classifiers, weights, prototypes)

    def decide(
        self, photos: Sequence[Photo], tags: Integers, interpreter: Interpreter
    ) -> Decisions:
        prelearned = interpreter.prelearned(Pictures.of(photos), self.prelearned)
        return self.classifiers.decide(photos, prelearned, tags)


def recognize(
    photos: Sequence[Photo],
    keys: Sequence[str],
    tags: Integers,
    interpreter: Interpreter,
    similarity: Similarity,
    learned: Learned | None,
) -> Recognized:
    """For built-in and learned words. `tags` (K,) has each one's column in `learned`, or -1."""
    pictures = Pictures.of(photos)
    matches = interpreter.log_odds(pictures, keys, learned.kinds if learned else None)
    confidence, afsvm = expit(matches), np.zeros_like(matches)
    if learned and (known := tags >= 0).any():
        tags, kinds = tags[known], learned.kinds
        decisions = learned.decide(photos, tags, interpreter)
        terms = zip(learned.weights[tags].T, evidence(matches[:, known], decisions), strict=True)
        fused = expit(sum(weights * each for weights, each in terms))
        # To a classifier, a word that is on most of a small library is likely anywhere.
        resemblance = similarity.distinctive(pictures.features) @ learned.prototypes[tags].T
        alike = expit(10 * (resemblance - 0.35)) * kinds.opaque[tags]
        reason = np.maximum(alike, np.where(kinds.descriptive[tags], 1, GUESS_AT_MOST))
        confidence[:, known] = fused * reason * ~kinds.withheld[tags]
        afsvm[:, known] = decisions.probabilities * ~kinds.withheld[tags]
    return Recognized(confidence, afsvm)


def evidence(matches: Floats, decisions: Decisions) -> list[Floats]:
    return [np.ones_like(matches), matches, decisions.typed, decisions.implied, decisions.svm]


def _one_keyworder(photos: Sequence[Photo], inverted: InvertedFile) -> Floats:
    """(T,): how far each tag's examples are one thorough owner's, who means one thing by it."""
    care, shares = np.array([*map(thoroughness, photos)]), []
    for rows in map(inverted.typed_on, range(len(inverted.keys))):
        most = max(Counter(inverted.owners[row] for row in rows).values())
        shares.append((most - 1) / (len(rows) - 1) * care[rows].mean())
    return np.array(shares)


def _learnable(photos: Sequence[Photo], shared: Set[str]) -> list[tuple[str, str]]:
    """Owners and keys. The shared words come first, and of each part the commonest."""
    if len(photos) < _MIN_PHOTOS:
        return []
    uses = [(("" if k in shared else p.owner, k), p.batch) for p in photos for k in p.typed]
    examples, batches = Counter(word for word, _ in uses), Counter(word for word, _ in set(uses))
    words = [w for w, n in examples.items() if n >= _MIN_EXAMPLES and batches[w] >= _MIN_BATCHES]
    commonest = sorted((w for w in words if may_infer(w[1])), key=lambda w: (-examples[w], w))
    return sorted(commonest[:MAX_LEARNED_TAGS], key=lambda word: bool(word[0]))


def _prelearned(built_in: Sequence[str], learned: Sequence[str]) -> list[str]:
    """The built-in words that the library uses most, and then those that are commonest anywhere."""
    used = compress(learned, np.isin(learned, built_in))
    common = (
        built_in[word] for word in np.argsort(-vocabulary().shares[: len(built_in)], stable=True)
    )
    return list(dict.fromkeys([*used, *common]))[:_WORDS_IN_AFSVM]


def _implied(photos: Sequence[Photo], inverted: InvertedFile) -> sparse.csc_array:
    implied = related(photos, inverted.keys).maximum(inverted.typed)
    return sparse.csc_array(implied - implied.multiply(inverted.removed), dtype=np.float32)


def _calibrate(
    inverted: InvertedFile, kinds: Kinds, terms: list[Floats], fitted: Floats, without: Set[str]
) -> Floats:
    descriptive, used = kinds.descriptive[:, None], [stage not in without for stage in _STAGES]
    prior = np.where(descriptive, np.insert(fitted, len(terms), _DILIGENCE, 1), _OTHER_MEAN) * used
    spread = np.where(descriptive, _DESCRIPTIVE_SPREAD, _OTHER_SPREAD) * used
    trust = 1 + (_REMOVED_TRUST - 1) * inverted.removed.toarray()
    return fit_weights(terms, inverted.typed.toarray(), trust, prior, spread)[:, :-1]
