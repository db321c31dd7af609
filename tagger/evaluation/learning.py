"""The learning curve: how many examples it takes to teach a tag."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tagger.evaluation.collection import batches_of, shuffled
from tagger.evaluation.findings import Cell, Curves, Findings, Table, Unsupported
from tagger.evaluation.quality import score_words, search_precision
from tagger.evaluation.trials import Study
from tagger.photos import Photo
from tagger.ranking import CONFIDENT
from tagger.words.normal_forms import in_dictionary, is_content

EXAMPLES = (0, 1, 3, 10, 30)
_MADE_UP = "Quorvel"
_TEACHER = "the teacher"
_MAX_WORDS, _MAX_TESTS, _MIN_TESTS, _DRAWS = 18, 1500, 5, 2

Truth = Mapping[int, frozenset[str]]


def learning(study: Study) -> Findings:
    collection = study.collection
    truth = collection.labels or {p.id: p.typed for p in collection.photos if p.typed}
    batches = shuffled(batches_of(collection.photos))
    # Tests come from other batches than the examples, whose near twins would be too easy.
    tests = [p for batch in batches[::3] for p in batch if p.id in truth][:_MAX_TESTS]
    others = [p for turn, batch in enumerate(batches) if turn % 3 for p in batch]
    keys = _teachable(others, tests, truth, collection.concepts)
    library = [replace(p, typed=p.typed.difference(keys)) for p in others]
    tagger = collection.train(library)
    unseen = [_taught(photo) for photo in tests]

    scores: dict[tuple[str, int], list[list[float]]] = {}
    for key in keys:
        right = np.array([[key in truth[photo.id]] for photo in tests])
        shown = [photo for photo in others if key in truth.get(photo.id, ())]
        for kind, name in [("Real word", collection.name(key)), ("Made-up name", _MADE_UP)]:
            tag = key if kind == "Real word" else name.lower()
            for examples in _draws(shown):
                history = [_taught(photo, tag) for photo in examples]
                tags = tagger.retag(tag, unseen, history, {tag: name})
                sure = np.array([[each.confidence] for each in tags])
                precision, recall = score_words(sure >= CONFIDENT, right)
                ap = search_precision(right, np.ones_like(right), sure)
                scores.setdefault((kind, len(examples)), []).append([*ap, *precision, *recall])

    means = {case: np.mean(each, axis=0) for case, each in scores.items()}
    rows: list[list[Cell]] = [[*case, *mean] for case, mean in means.items()]
    lines = {kind: [(n, means[kind, n][0]) for n in EXAMPLES] for kind, _ in means}
    words = ", ".join(map(collection.name, keys))
    note = (
        f"{len(keys)} words were taken out of the library: {words}. "
        f"A new owner then taught each one, as itself or as “{_MADE_UP}”, with no retraining. "
        f"The scores are on {len(tests):,} other photos, against "
        f"{'the labels' if collection.labels else 'their hidden tags'}."
    )
    return Findings(
        [note],
        [Table("By number of examples", ["Tag", "Examples", "MAP", "Precision", "Recall"], rows)],
        [Curves("learning-curve", "Learning curve", "Examples", "MAP", lines, EXAMPLES)],
    )


def _teachable(
    others: Sequence[Photo], tests: Sequence[Photo], truth: Truth, concepts: Sequence[str]
) -> list[str]:
    examples, tested = (
        Counter(key for photo in part for key in sorted(truth.get(photo.id, ())))
        for part in (others, tests)
    )
    candidates = concepts or [
        key for key, _ in examples.most_common() if is_content(key) and in_dictionary(key)
    ]
    keys = [k for k in candidates if examples[k] >= max(EXAMPLES) and tested[k] >= _MIN_TESTS]
    if not keys:
        raise Unsupported(
            f"No English word has {max(EXAMPLES)} photos to teach with, and {_MIN_TESTS} in other "
            "batches to test on."
        )
    return keys[:_MAX_WORDS]


def _draws(photos: Sequence[Photo]) -> Iterator[Sequence[Photo]]:
    for count in EXAMPLES:
        for seed in range(_DRAWS if count else 1):
            yield shuffled(photos, seed)[:count]


def _taught(photo: Photo, *tags: str) -> Photo:
    return replace(photo, owner=_TEACHER, typed=frozenset(tags), removed=frozenset())
