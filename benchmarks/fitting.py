"""Write an encoder's parameter file from the data sets.

    python -m benchmarks.fitting DATA KEPT

TAGRANK_ENCODER names another encoder than the default. Features are computed once, into KEPT.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress, product
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from benchmarks.labelled import Labelled, Refitted, captioned
from indexer.settings import Settings
from indexer.storage import replacing
from tagger import parameters, regions, storage
from tagger.arrays import Booleans, Floats
from tagger.batch.graphs import Refiner
from tagger.encoders import DEFAULT_ENCODER
from tagger.encoders.siglip.model import Model
from tagger.evaluation.trials import Outcome, Trial
from tagger.inverted_file import InvertedFile, features_of
from tagger.parameters import Ordinary, Parameters, Refinement
from tagger.photos import Photo
from tagger.similarity import Similarity
from tagger.visual import fusion, recognition
from tagger.words.kinds import TextInterpreter
from tagger.words.lexicon import without_twins
from tagger.words.relations import vocabulary
from tagger.words.text_match import Pictures, TextMatch

# What a missed photo costs, in wrong ones.
MISS = 2.1
# Where labels are five keywords at most, many a "wrong" photo is right.
MISS_OF_KEYWORD = 6 * MISS
AXES = 32
SMOOTHING, PROXIMITY, SHARPNESS = (1.0, 3.0), (0.1, 0.5), (4.0, 6.0, 8.0)


class Sets(NamedTuple):
    coco: Labelled
    mirflickr: Labelled
    shoots: Labelled


class Cases(NamedTuple):
    """Each array is (photos, texts)."""

    evidence: Sequence[Floats]
    right: Booleans


def fit(sets: Sets, captions: Mapping[Photo, str]) -> Parameters:
    """Each step builds on those before it."""
    text, blank = sets.mirflickr.collection.text, np.zeros((2, 5))
    assert text, "these features have no text tower"
    fitted = Parameters(
        ordinary(sets.mirflickr.photos), blank, blank, blank, blank, Refinement(0, 0, 0, blank)
    )
    complete = sets.coco, sets.mirflickr

    match = TextMatch(Refitted(text, fitted))
    word = both_ways(lambda view: [word_cases(match, each, view) for each in complete], MISS)
    # The sentences that are scored are the odd ones.
    sentences = dict([*captions.items()][1::2])
    sentence = both_ways(lambda view: [sentence_cases(match, sentences, view)], MISS)
    fitted = replace(fitted, word=word, sentence=sentence)

    match = TextMatch(Refitted(text, fitted))
    related = both_ways(lambda view: [related_cases(match, each, view) for each in complete], MISS)
    fitted = replace(fitted, related=related)
    many, one = (fusion_cases(each.under(fitted)) for each in (sets.mirflickr, sets.shoots))
    weights = np.array([regress([many], MISS), regress([one], MISS_OF_KEYWORD)])
    fitted = replace(fitted, fusion=weights)
    return replace(fitted, refinement=refinement(sets.shoots.under(fitted)))


def ordinary(photos: Sequence[Photo]) -> Ordinary:
    parts = [np.matmul(*regions.unpack(photo.regions or b"")) for photo in photos[::4]]
    variances, axes = np.linalg.eigh(np.cov(np.vstack(parts), rowvar=False))
    rest = float(variances[:-AXES].mean())
    leading = (axes[:, -AXES:] * np.sqrt(variances[-AXES:] - rest)).T.astype(np.float32)
    return Ordinary(features_of(photos).mean(axis=0), np.vstack(parts).mean(axis=0), leading, rest)


View = Callable[[Sequence[Photo]], Pictures]


def both_ways(cases: Callable[[View], Iterable[Cases]], miss: float) -> Floats:
    """Weights for photos without regions, and for those with."""

    def whole(photos: Sequence[Photo]) -> Pictures:
        return Pictures.wholes(features_of(photos))

    return np.array([regress(cases(view), miss) for view in (whole, Pictures.of)])


def word_cases(match: TextMatch, labelled: Labelled, view: View) -> Cases:
    return Cases(match.evidence(view(labelled.photos), match.read(labelled.words)), labelled.right)


def sentence_cases(match: TextMatch, sentences: Mapping[Photo, str], view: View) -> Cases:
    evidence = match.evidence(view([*sentences]), match.read([*sentences.values()]))
    return Cases(evidence, np.eye(len(sentences), dtype=bool))


def related_cases(match: TextMatch, labelled: Labelled, view: View) -> Cases:
    positions = vocabulary().find(labelled.keys)
    evidence = match.related_evidence(view(labelled.photos), positions[positions >= 0])
    return Cases(evidence, labelled.right[:, positions >= 0])


def fusion_cases(labelled: Labelled) -> Cases:
    """Classifiers learn from the owners' tags, and the labels tell how far to trust them."""
    collection, photos = labelled.collection, labelled.photos
    assert collection.text
    interpreter = TextInterpreter(collection.text)
    library = list(map(without_twins, collection.photos))
    similarity = Similarity.fit(features_of(library))
    shared = {key for photo in library for key in photo.typed}
    learned = recognition.Learned.fit(library, interpreter, similarity, {}, shared, set())
    assert learned
    known = np.isin(labelled.keys, learned.inverted.keys)
    labelled = labelled.only([*compress(labelled.words, known)])
    tags = np.array([learned.inverted.keys.index(key) for key in labelled.keys])
    matches = interpreter.log_odds(Pictures.of(photos), labelled.keys, learned.kinds)
    decisions = learned.decide(photos, tags, interpreter)
    return Cases(fusion.evidence(matches, decisions), labelled.right)


def regress(sets: Iterable[Cases], miss: float) -> Floats:
    """A logistic regression in which each set has the same say, and common words little more."""
    rows, targets, weights = [], [], []
    for evidence, right in sets:
        weight = np.where(right, miss, 1) / np.sqrt(right.sum(axis=0))
        rows.append(np.stack(evidence, axis=-1).reshape(right.size, -1))
        targets.append(right.ravel())
        weights.append(weight.ravel() * 1e4 / weight[right].sum())
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    return model.fit(np.vstack(rows, dtype=float), np.hstack(targets), np.hstack(weights)).coef_[0]


def refinement(shoots: Labelled) -> Refinement:
    """The graph that gives the highest MAP, with the weights of its evidence."""
    collection, keys = shoots.collection, shoots.keys
    assert collection.text
    photos, labelled = list(map(without_twins, collection.photos)), sorted(collection.labels)
    tagger = collection.train(photos).skipping({"refinement"})
    everything = Trial(photos, dict.fromkeys(range(len(photos)), frozenset()), keys, "", True)
    confidence = Outcome(collection, everything, tagger).confidence
    odds = logit(confidence.clip(1e-3, 1 - 1e-3))[labelled]

    said, interpreter = [photo for photo in photos if photo.typed], TextInterpreter(collection.text)
    history = InvertedFile.of(said, [*dict.fromkeys(keys)])
    columns = [history.keys.index(key) for key in keys]
    kinds = interpreter.interpret(history, collection.names)
    refiner = Refiner.of(said, history, kinds, Similarity.fit(features_of(photos)), interpreter)
    distinct = confidence[:, [keys.index(key) for key in history.keys]]

    def tried(graph: tuple[float, float, float]) -> tuple[float, Refinement]:
        unweighted = Refinement(*graph, np.zeros(2))
        evidence = refiner.evidence(photos, distinct, unweighted)[:, labelled][..., columns]
        _, slope, *weights = regress(
            [Cases([np.ones_like(odds), odds, *evidence], shoots.right)], 1
        )
        # Only relative to the scores, so that a batch without tags stays as it is.
        weights = np.array(weights) / slope
        refined = odds + np.tensordot(weights, evidence, 1)
        return average_precision_score(shoots.right, refined), replace(unweighted, weights=weights)

    return max(map(tried, product(SMOOTHING, PROXIMITY, SHARPNESS)), key=lambda each: each[0])[1]


def load(data: Path, kept: Path) -> tuple[Sets, dict[Photo, str]]:
    sets = Sets(*(Labelled.load(data / name, kept) for name in Sets._fields))
    return sets, captioned(data / "captions", kept)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("kept", type=click.Path(file_okay=False, path_type=Path))
def main(data: Path, kept: Path) -> None:
    fitted, settings = fit(*load(data, kept)), Settings()
    model = Model(settings.encoder or DEFAULT_ENCODER, settings.cache, None)
    with replacing(path := parameters.FOLDER / f"{model.checkpoint().fingerprint}.npz") as file:
        storage.write(file, fitted, parameters.VERSION)
    click.echo(f"{replace(fitted, ordinary=None)}\nWrote {path}.")


if __name__ == "__main__":
    main()
