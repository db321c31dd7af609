"""Table 1 of Chen et al.: retrieval after re-ranking a photo's tags (A) or its batch's (B)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from more_itertools import map_reduce

from tagger.arrays import Booleans, Floats
from tagger.encoders.classic.reduction import fit_reduction
from tagger.evaluation.classic import pyramid_matches
from tagger.evaluation.collection import Collection, batches_of, count_photos, shuffled, tag_matrix
from tagger.evaluation.findings import Cell, Findings, Table, Unsupported
from tagger.evaluation.quality import search_precision
from tagger.evaluation.rivals import METHODS, SVM_DV, Rivals
from tagger.evaluation.trials import MAX_WORDS, Study
from tagger.inverted_file import features_of
from tagger.kernels import rbf
from tagger.photos import Photo
from tagger.pipeline import MAX_TRAINING_PHOTOS
from tagger.words.normal_forms import base_form, in_dictionary, is_content

POPULAR_SHARE = 0.01
_MIN_EXAMPLES, _MIN_OWNERS = 5, 6
_CHANCE = "Chance"


def retagging(study: Study) -> Findings:
    collection = study.collection
    training, tested = _halves(collection)
    counts = count_photos(training)
    keys = [key for key, n in counts.most_common() if n >= _MIN_EXAMPLES]
    keys = keys[:MAX_WORDS] + [key for key in keys[MAX_WORDS:] if key in collection.concepts]
    typed = tag_matrix([photo.typed for photo in tested], keys)
    if not typed.any():
        raise Unsupported(
            f"No English word is on {_MIN_EXAMPLES} of the photos to train on, and on one of "
            "those to test."
        )
    popular = np.array([counts[key] >= POPULAR_SHARE * len(training) for key in keys])
    owners = np.unique([photo.owner for photo in training], return_inverse=True)[1]
    tags = tag_matrix([photo.typed for photo in training], keys)
    batches = list(map_reduce(range(len(tested)), lambda row: tested[row].batch).values())
    known, unknown = features_of(training), features_of(tested)
    if collection.pixels:
        known, unknown = map(fit_reduction(known).transform, (known, unknown))
        ids = [[tested[row].id for row in rows] for rows in batches]
        graphs = list(pyramid_matches(collection.pixels, [p.id for p in training], ids))
    else:
        graphs = [rbf(unknown[rows], unknown[rows], 1.0) for rows in batches]
    rivals = Rivals(known, tags, owners, max(int(popular.sum()), 1), unknown)

    truths = [("the owners' tags", "B", typed, np.ones(len(tested), bool))]
    if collection.labels:
        labels = tag_matrix([collection.labels.get(p.id, frozenset()) for p in tested], keys)
        labelled = np.array([photo.id in collection.labels for photo in tested])
        truths.insert(0, ("the labels", "AB", labels, labelled))
    retrieved = {setting: _retrieve(rivals, batches, graphs, typed, setting) for setting in "AB"}
    tables = []
    for truth, settings, right, judged in truths:
        rows = [
            [f"{setting}, {title}", *row]
            for setting in settings
            for title, words in [("all tags", np.ones_like(popular)), ("unpopular", ~popular)]
            if (row := _mean_precisions(retrieved[setting], right, judged, words))
        ]
        tables.append(Table(f"MAP against {truth}", ["Setting", "Tags", *METHODS, _CHANCE], rows))
    notes = [
        f"{len(training):,} photos of some owners train the models, and {len(tested):,} photos "
        f"of the others are tagged again in {len(batches):,} batches, with {len(keys):,} words in "
        f"their base forms. The {popular.sum()} on {POPULAR_SHARE:.0%} of the training photos are "
        "popular. A word is a query if it retrieves both right and wrong photos.",
        "The features are reduced to 103 dimensions, and the refinement compares spatial pyramids."
        if collection.pixels
        else "The refinement compares photos by their features.",
    ]
    return Findings(notes, tables)


def _halves(collection: Collection) -> tuple[list[Photo], list[Photo]]:
    """Photos to train on and photos to test, of different owners, with the paper's tag filter."""
    words = {key: key for key in collection.concepts}
    for key in count_photos(collection.photos).keys() - words.keys():
        if is_content(key) and in_dictionary(key):
            words[key] = base_form(key)
    photos = [
        replace(photo, typed=frozenset(words[key] for key in photo.typed if key in words))
        for photo in collection.photos
    ]
    owners = shuffled(list(map_reduce(photos, lambda photo: photo.owner).values()))
    if len(owners) < _MIN_OWNERS:
        raise Unsupported(
            f"The paper trains on other people's photos, which takes {_MIN_OWNERS} owners."
        )
    batched = {batch[0].owner for batch in batches_of(photos) if len(batch) > 1}
    if not batched:
        raise Unsupported("The paper refines batches, and here every photo is alone in its own.")
    owners.sort(key=lambda own: own[0].owner in batched)
    testers = batched.intersection(own[0].owner for own in owners[len(owners) // 2 :])
    training = [photo for photo in photos if photo.typed and photo.owner not in testers]
    tested = [photo for own in owners for photo in own if photo.owner in testers]
    return shuffled(training)[:MAX_TRAINING_PHOTOS], tested[:MAX_TRAINING_PHOTOS]


def _retrieve(
    rivals: Rivals,
    batches: Sequence[list[int]],
    graphs: Sequence[Floats],
    typed: Booleans,
    setting: str,
) -> dict[str, Floats]:
    """By method, each photo's relevance to each tag: −∞ where the photo is not retrieved."""
    found = {name: np.full(typed.shape, -np.inf, np.float32) for name in (*METHODS, _CHANCE)}
    random = np.random.default_rng(0)
    for rows, similarity in zip(batches, graphs, strict=True):
        lexicon = np.flatnonzero(typed[rows].any(axis=0))
        cells = np.ix_(np.array(rows), lexicon)
        allowed = typed[cells] | (setting == "B")
        scores = rivals.score(rows, lexicon, allowed, similarity)
        for name, each in (scores | {_CHANCE: random.random(allowed.shape)}).items():
            order = each if name in (SVM_DV, _CHANCE) else _relevance(each, allowed)
            found[name][cells] = np.where(allowed, order, -np.inf)
    return found


def _relevance(scores: Floats, allowed: Booleans) -> Floats:
    """Eq. 5, with each photo's `allowed` tags ranked by their `scores`."""
    ranks = np.argsort(np.argsort(np.where(allowed, -scores, np.inf), axis=1), axis=1) + 1
    return -ranks + 1 / np.maximum(allowed.sum(axis=1, keepdims=True), 1)


def _mean_precisions(
    found: dict[str, Floats], right: Booleans, judged: Booleans, words: Booleans
) -> list[Cell]:
    """The number of queries, then each method's MAP over the photos that a query retrieves."""
    retrieved = np.isfinite(found[_CHANCE]) & judged[:, None]
    right = right & retrieved
    queries = words & right.any(axis=0) & (retrieved & ~right).any(axis=0)
    if not queries.any():
        return []
    right, retrieved, ties = right[:, queries], retrieved[:, queries], found[_CHANCE][:, queries]
    means = (search_precision(right, retrieved, s[:, queries], ties).mean() for s in found.values())
    return [int(queries.sum()), *means]
