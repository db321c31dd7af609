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
from tagger.visual import fusion
from tagger.visual.classifiers import Classifiers, Decisions
from tagger.words.kinds import Interpreter, Kinds
from tagger.words.lexicon import OwnedWord
from tagger.words.relations import related, vocabulary
from tagger.words.restraint import may_infer
from tagger.words.text_match import Pictures
from tagger.words.vocabulary import built_in_keys

MAX_LEARNED_TAGS = 1500
# Where the photos are only a sample, a tag with fewer of them is better trained on its own.
_MIN_IN_SAMPLE = 30
# With less than this, there is nothing to check a classifier against. Examples carry such tags.
MIN_EXAMPLES, _MIN_BATCHES, _MIN_PHOTOS = 3, 2, 20
_WORDS_IN_AFSVM = 400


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
    weights: Floats  # (T, 5), for `fusion.evidence`
    prototypes: Floats  # (T, d)

    @classmethod
    def fit(
        cls,
        photos: Sequence[Photo],
        interpreter: Interpreter,
        similarity: Similarity,
        names: Mapping[str, str],
        shared: Set[str],
        without: Set[str],
        sampled: bool = False,
    ) -> Self | None:
        """None if there is too little to learn from."""
        photos = sorted(photos, key=lambda photo: photo.id)
        if not (words := _learnable(photos, {*shared, *built_in_keys()}, sampled)):
            return None
        owners, keys = map(list, zip(*words, strict=True))
        inverted = InvertedFile.of(photos, keys).kept_to(owners)
        kinds, pictures = interpreter.interpret(inverted, names), Pictures.of(photos)
        prelearned = prelearned_words(interpreter.built_in, keys)
        classifiers, decisions = Classifiers.fit(
            inverted,
            _implied(photos, inverted),
            interpreter.prelearned(pictures, prelearned),
            owners.count(""),
        )
        terms = fusion.evidence(interpreter.log_odds(pictures, keys, kinds), decisions)
        fitted = interpreter.parameters.fusion
        weights = fusion.calibrate(photos, inverted, kinds, terms, fitted, without)
        prototypes = fusion.prototypes(inverted, similarity)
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
        terms = fusion.evidence(matches[:, known], decisions)
        resemblance = similarity.distinctive(pictures.features) @ learned.prototypes[tags].T
        confidence[:, known] = fusion.fuse(terms, learned.weights[tags], resemblance, kinds, tags)
        afsvm[:, known] = decisions.probabilities * ~kinds.withheld[tags]
    return Recognized(confidence, afsvm)


def has_enough(examples: int, batches: int, photos: int) -> bool:
    return examples >= MIN_EXAMPLES and batches >= _MIN_BATCHES and photos >= _MIN_PHOTOS


def _learnable(photos: Sequence[Photo], shared: Set[str], sampled: bool) -> list[OwnedWord]:
    """The shared words come first, and of each part the commonest."""
    uses = [
        (OwnedWord("" if k in shared else p.owner, k), p.batch) for p in photos for k in p.typed
    ]
    examples, batches = Counter(word for word, _ in uses), Counter(word for word, _ in set(uses))
    words = [
        word
        for word, count in examples.items()
        if has_enough(count, batches[word], len(photos)) and may_infer(word.key)
        if count >= _MIN_IN_SAMPLE or not sampled
    ]
    commonest = sorted(words, key=lambda word: (-examples[word], word))
    return sorted(commonest[:MAX_LEARNED_TAGS], key=lambda word: bool(word.owner))


def prelearned_words(built_in: Sequence[str], learned: Sequence[str]) -> list[str]:
    """The built-in words that the library uses most, and then those that are commonest anywhere."""
    used = compress(learned, np.isin(learned, built_in))
    common = (
        built_in[word] for word in np.argsort(-vocabulary().shares[: len(built_in)], stable=True)
    )
    return list(dict.fromkeys([*used, *common]))[:_WORDS_IN_AFSVM]


def _implied(photos: Sequence[Photo], inverted: InvertedFile) -> sparse.csc_array:
    implied = related(photos, inverted.keys).maximum(inverted.typed)
    return sparse.csc_array(implied - implied.multiply(inverted.removed), dtype=np.float32)
