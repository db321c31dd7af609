"""An AFSVM for each tag that the joint model leaves out, as in Section 3.1 of Chen et al.

Each is trained alone, on the tag's own examples and on sampled negatives, and outlives the model's
retraining. It names its support vectors by their photos' ids, so it holds no copy of a photo.

Shapes: m photos to score, d features, T tags.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from more_itertools import map_reduce
from scipy.special import expit

from tagger.arrays import Booleans, Floats
from tagger.inverted_file import InvertedFile, features_of
from tagger.kernels import rbf
from tagger.photos import Photo
from tagger.similarity import Similarity
from tagger.visual import fusion
from tagger.visual.afsvm import AFSVM, Platt
from tagger.visual.classifiers import FOLDS, SAMPLING, Decisions
from tagger.visual.recognition import has_enough, prelearned_words
from tagger.words.kinds import Interpreter
from tagger.words.lexicon import OwnedWord, without_twins
from tagger.words.text_match import Pictures

MAX_EXAMPLES = SAMPLING.positives
# Half of them are trained on, and the other half calibrates.
NEGATIVES = 2 * SAMPLING.negatives
# A photo nominates so many tags for its batch at most, each this many deviations above chance.
_NOMINEES, _STANDS_OUT = 4, 2.5
# Few of the sampled negatives are near misses, so a name needs this much more resemblance.
_STRICTER = 0.25
_SKETCH = np.dtype("<f2")


@dataclass(frozen=True)
class RareTag:
    name: str
    examples: list[int]
    support: list[int]
    # f(x) = Σ duals · k(x, support) + offset, in deviations from the negatives' mean.
    duals: list[float]
    offset: float
    gamma: float
    scale: float  # of the augmented features
    platt: list[float]  # a and b
    weights: list[float]  # for `fusion.evidence`


class Trained(NamedTuple):
    tag: RareTag
    sketch: bytes  # a linear stand-in, whose value is positive where the tag is likely


class RareTags(NamedTuple):
    """The classifiers that some batches need."""

    tags: Mapping[OwnedWord, RareTag]
    batches: Mapping[OwnedWord, Set[int]]  # those whose lexicon has the word
    photos: Mapping[int, Photo]  # the tags' examples and support, as far as they still exist


class RarelySeen(NamedTuple):
    """Each is (m, T), and 0 outside the batches whose lexicon has the word."""

    keys: list[str]
    confidence: Floats
    afsvm: Floats

    def on(self, rows: Sequence[int]) -> "RarelySeen":
        """For one owner's photos, on which no other owner's private word was asked."""
        asked = (self.confidence[rows] + self.afsvm[rows]).max(axis=0) > 0
        return RarelySeen(
            [*compress(self.keys, asked)],
            self.confidence[rows][:, asked],
            self.afsvm[rows][:, asked],
        )


NO_RARE_TAGS = RareTags({}, {}, {})


class Trainer:
    """`negatives` are a sample of the library's `population` of photos."""

    def __init__(
        self,
        negatives: Sequence[Photo],
        population: int,
        interpreter: Interpreter,
        similarity: Similarity,
    ) -> None:
        self._negatives, self._population = negatives, population
        self._interpreter, self._similarity = interpreter, similarity

    @cached_property
    def _prelearned(self) -> Floats:
        """Not before it is needed, since every one of the negatives may have been deleted."""
        return _prelearned(self._negatives, self._interpreter)

    def train(self, key: str, name: str, said: Sequence[Photo]) -> Trained | None:
        """From the photos on which the word was typed or removed, unless they are too few."""
        ids, said = {photo.id for photo in said}, list(map(without_twins, said))
        free = [
            row
            for row, photo in enumerate(self._negatives)
            if photo.id not in ids and key not in photo.typed | photo.removed
        ]
        examples = [photo for photo in said if key in photo.typed]
        if not has_enough(len(examples), len({photo.batch for photo in examples}), len(free)):
            return None
        unsaid = [self._negatives[row] for row in free]
        order = np.argsort([photo.id for photo in (*said, *unsaid)])
        photos = sorted([*said, *unsaid], key=lambda photo: photo.id)
        prelearned = np.vstack([_prelearned(said, self._interpreter), self._prelearned[free]])
        inverted = InvertedFile.of(photos, [key])
        is_said = order < len(said)
        held_out = ~is_said & ((order - len(said)) % 2 == 1)
        svm, mean, deviation, decisions = _fit(inverted, prelearned[order], is_said, held_out)

        judged = is_said | held_out
        some = [photo for photo, chosen in zip(photos, judged, strict=True) if chosen]
        stands_for = np.where(is_said[judged], 1, max(self._population / held_out.sum(), 1))
        platt, weights = self._calibrate(key, name, some, decisions[judged], stands_for[:, None])
        tag = RareTag(
            name,
            examples=[photo.id for photo in examples],
            support=inverted.ids[~held_out][svm.svms.rows].tolist(),
            duals=(svm.svms.duals.toarray()[:, 0] / deviation).round(4).tolist(),
            offset=(svm.svms.offsets.item() - mean) / deviation,
            gamma=svm.svms.gamma,
            scale=svm.scale,
            platt=platt,
            weights=weights,
        )
        return Trained(tag, self._sketch(features_of(examples), inverted.features[~is_said]))

    def _calibrate(
        self, key: str, name: str, photos: Sequence[Photo], decisions: Floats, stands_for: Floats
    ) -> tuple[list[float], list[float]]:
        inverted, interpreter = InvertedFile.of(photos, [key]), self._interpreter
        platt = Platt().fit(decisions, inverted.typed.toarray() > 0)
        kinds = interpreter.interpret(inverted, {key: name})
        matches = np.zeros_like(decisions)
        if kinds.descriptive.item() and key not in interpreter.built_in:
            matches = interpreter.log_odds(Pictures.of(photos), [key], kinds)
        terms, fitted = _evidence(matches, decisions), interpreter.parameters.fusion
        [weights] = fusion.calibrate(photos, inverted, kinds, terms, fitted, stands_for=stands_for)
        # Negatives are far commoner in the library than in the sample.
        offset = platt.b.item() + float(np.log(stands_for.max()))
        return [platt.a.item(), offset], weights.tolist()

    def _sketch(self, examples: Floats, negatives: Floats) -> bytes:
        centre, damped = negatives.mean(axis=0), self._similarity.damped
        looks = damped(examples - centre)
        direction = damped(looks.mean(axis=0))
        deviation = ((negatives - centre) @ direction).std() + 1e-4
        # What an example scores without its own share in the direction.
        usual = (looks @ looks.mean(axis=0) - (looks**2).sum(axis=1) / len(looks)).mean()
        least = max(_STANDS_OUT * deviation, usual / 2)
        line = np.append(direction, -centre @ direction - least) / deviation
        return line.astype(_SKETCH).tobytes()


def nominate(
    photos: Sequence[Photo], sketches: Mapping[OwnedWord, bytes]
) -> dict[OwnedWord, set[int]]:
    """The batches whose lexicon has each word: it was typed there, or its sketch fits a photo."""
    batches: defaultdict[OwnedWord, set[int]] = defaultdict(set)
    photos_of = {**map_reduce(photos, lambda photo: photo.owner), "": list(photos)}
    for owner, words in map_reduce(sorted(sketches), lambda word: word.owner).items():
        lines = np.frombuffer(b"".join(sketches[word] for word in words), _SKETCH)
        lines = lines.reshape(len(words), -1).astype(np.float32)
        margins = features_of(photos_of[owner]) @ lines[:, :-1].T + lines[:, -1]
        for photo, margin in zip(photos_of[owner], margins, strict=True):
            fitting = np.flatnonzero(margin > 0)
            best = fitting[np.argsort(-margin[fitting])[:_NOMINEES]].tolist()
            typed = (OwnedWord(owner, key) for key in without_twins(photo).typed)
            for word in (*(words[each] for each in best), *filter(sketches.__contains__, typed)):
                batches[word].add(photo.batch)
    return batches


def recognize_rare(
    photos: Sequence[Photo], rare: RareTags, interpreter: Interpreter, similarity: Similarity
) -> RarelySeen:
    tags = {
        word: tag
        for word, tag in sorted(rare.tags.items())
        if sum(id in rare.photos for id in tag.examples) > 1
    }
    words, pictures = list(tags), Pictures.of(photos)
    decisions, asked = np.zeros((2, len(photos), len(words)), np.float32)
    if not words:
        return RarelySeen([], decisions, decisions)
    ids, batches = np.array([(photo.id, photo.batch) for photo in photos]).T
    augmented = _Augmented([*rare.photos.values(), *photos], interpreter)
    for column, (word, tag) in enumerate(tags.items()):
        rows = np.flatnonzero(np.isin(batches, list(rare.batches[word])))
        decisions[rows, column], asked[rows, column] = augmented.decide(tag, ids[rows].tolist()), 1

    examples = _examples(tags, rare.photos)
    kinds = interpreter.interpret(examples, {word.key: tag.name for word, tag in tags.items()})
    # A few examples add nothing to the text match of a built-in word.
    new = ~np.isin(examples.keys, interpreter.built_in)
    matches, read = np.zeros_like(decisions), new & kinds.descriptive
    matches[:, read] = interpreter.log_odds(pictures, [*compress(examples.keys, read)], kinds)
    weights = np.array([tag.weights for tag in tags.values()], np.float32)
    looks = similarity.distinctive(pictures.features)
    resemblance = looks @ fusion.prototypes(examples, similarity).T - _STRICTER
    terms, all_tags = _evidence(matches, decisions), np.arange(len(words))
    confidence = fusion.fuse(terms, weights, resemblance, kinds, all_tags) * new
    a, b = np.array([tag.platt for tag in tags.values()], np.float32).T
    probabilities = expit(-(a * decisions + b)) * ~kinds.withheld
    return RarelySeen(examples.keys, confidence * asked, probabilities * asked)


class _Augmented:
    """Some photos' features, and their pre-learned decision values."""

    def __init__(self, photos: Sequence[Photo], interpreter: Interpreter) -> None:
        self._rows = {photo.id: row for row, photo in enumerate(photos)}
        self._features, self._prelearned = features_of(photos), _prelearned(photos, interpreter)

    def decide(self, tag: RareTag, ids: Sequence[int]) -> Floats:
        there = np.array([id in self._rows for id in tag.support])
        support, duals = np.array(tag.support)[there], np.array(tag.duals, np.float32)
        # Where photos were deleted, the rest of their class carries their weight.
        for side in (duals > 0, duals < 0):
            duals[side] *= duals[side].sum() / (duals[side & there].sum() or 1)
        kernel = rbf(self._of(ids, tag), self._of(support.tolist(), tag), tag.gamma)
        # A sampled negative may well show the tag, and is no evidence against itself.
        return kernel * (np.array(ids)[:, None] != support) @ duals[there] + tag.offset

    def _of(self, ids: Sequence[int], tag: RareTag) -> Floats:
        rows = [self._rows[id] for id in ids]
        return np.hstack([self._features[rows], self._prelearned[rows] * np.float32(tag.scale)])


def _fit(
    inverted: InvertedFile, prelearned: Floats, said: Booleans, held_out: Booleans
) -> tuple[AFSVM, float, float, Floats]:
    """The SVM, the mean and deviation of its values, and (n, 1) values for unseen photos."""
    signed, features = (inverted.typed - inverted.removed).tocsr(), inverted.features
    folds = np.searchsorted(np.unique(inverted.batches[inverted.typed_on(0)]), inverted.batches)
    decisions = np.zeros((len(features), 1), np.float32)
    for fold in range(FOLDS + 1):
        # The last leaves no example out.
        unseen = said & (folds % FOLDS == fold) if fold < FOLDS else held_out
        rows, scored = ~(held_out | unseen), held_out | unseen
        svm = AFSVM(popular=0, sampling=SAMPLING).fit(
            features[rows], signed[rows], prelearned[rows]
        )
        values = svm.decision_function(features[scored], prelearned[scored])
        mean, deviation = values[held_out[scored]].mean(), values[held_out[scored]].std() + 1e-3
        decisions[unseen] = (values[unseen[scored]] - mean) / deviation
    return svm, float(mean), float(deviation), decisions


def _prelearned(photos: Sequence[Photo], interpreter: Interpreter) -> Floats:
    """Of whole photos, so that support vectors load without their regions."""
    wholes = Pictures.wholes(features_of(photos))
    return interpreter.prelearned(wholes, prelearned_words(interpreter.built_in, ()))


def _evidence(matches: Floats, decisions: Floats) -> list[Floats]:
    """The SVM also stands in for the ridge."""
    return fusion.evidence(matches, Decisions(decisions, decisions, decisions, decisions))


def _examples(tags: Mapping[OwnedWord, RareTag], photos: Mapping[int, Photo]) -> InvertedFile:
    pairs = ((id, word.key) for word, tag in tags.items() for id in tag.examples if id in photos)
    keys = map_reduce(pairs, lambda pair: pair[0], lambda pair: pair[1], frozenset)
    typed = [replace(photos[id], typed=keys[id]) for id in keys]
    return InvertedFile.of(typed, [word.key for word in tags]).kept_to([w.owner for w in tags])
