"""How good the default pipeline is: its searches, its leading tags, and each stage's share."""

from typing import NamedTuple

import numpy as np

from tagger.arrays import Booleans, Floats, Integers
from tagger.evaluation.collection import count_photos, tag_matrix
from tagger.evaluation.findings import Cell, Findings, Table
from tagger.evaluation.trials import Outcome, Study
from tagger.personal.metrics import average_precision
from tagger.pipeline import STAGES, TRAINED_STAGES

TOP = 5
_SEARCH_COLUMNS = ["MAP by relevance", "MAP by confidence", "Precision", "Recall"]


class WordScores(NamedTuple):
    precision: Floats
    recall: Floats

    @property
    def f1(self) -> Floats:
        return 2 * self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-12)


def score_words(given: Booleans, right: Booleans) -> WordScores:
    """Both are (photos, words). A word that is never given has a precision of 0."""
    hits = (given & right).sum(axis=0)
    return WordScores(*(hits / np.maximum(each.sum(axis=0), 1) for each in (given, right)))


def search_precision(right: Booleans, returned: Booleans, *orders: Floats) -> Floats:
    """Each word's AP, with photos sorted by falling `orders`. One never returned counts as 0."""
    order = np.lexsort([*(-each for each in reversed(orders)), ~returned], axis=0)
    hits = np.take_along_axis(right & returned, order, axis=0).T
    return average_precision(hits) * hits.sum(axis=1) / np.maximum(right.sum(axis=0), 1)


def search_scores(outcome: Outcome) -> Floats:
    """(words, 4), as `_SEARCH_COLUMNS`."""
    right, listed = outcome.right, outcome.listed
    return np.column_stack(
        [
            search_precision(right, listed, outcome.relevance, outcome.confidence),
            search_precision(right, listed, outcome.confidence, outcome.relevance),
            *score_words(outcome.confident, right),
        ]
    )


def search(study: Study) -> Findings:
    outcome = study.main
    keys, scores = outcome.trial.keys, search_scores(outcome)
    rows: list[list[Cell]] = [["Tagrank", *scores.mean(axis=0)]]
    if outcome.trial.complete:
        if len(keys) > 1:
            # Whoever tunes on one half of the words can read the honest figure off the other.
            rows.append(["Words 1, 3, 5, …", *scores[::2].mean(axis=0)])
            rows.append(["Words 2, 4, 6, …", *scores[1::2].mean(axis=0)])
        lengths = np.array([len(outcome.trial.library[id].typed) for id in outcome.ids])
        typed = search_precision(
            outcome.right, outcome.typed, outcome.typed / (1 + lengths[:, None])
        )
        precision, recall = score_words(outcome.typed, outcome.right)
        rows.append(["The owners' tags alone", typed.mean(), None, precision.mean(), recall.mean()])
    each = zip(keys, outcome.right.sum(axis=0).tolist(), scores, strict=True)
    by_word = [[study.collection.name(key), photos, *row] for key, photos, row in each]
    return Findings(
        [
            outcome.trial.method,
            "MAP is over all matches, in order of −τ + 1/n or of confidence. Precision and recall "
            "are those of the confident matches, which a default search returns.",
        ],
        [
            Table("Mean over words", ["Method", *_SEARCH_COLUMNS], rows),
            Table("By word", ["Word", "Photos", *_SEARCH_COLUMNS], by_word, detail=True),
        ],
    )


def _leading(outcome: Outcome, among: set[str] | None = None) -> list[set[str]]:
    return [
        set([tag.key for tag in tags if among is None or tag.key in among][:TOP])
        for tags in outcome.lists
    ]


def _top_scores(outcome: Outcome, among: set[str] | None = None) -> WordScores:
    return score_words(tag_matrix(_leading(outcome, among), outcome.trial.keys), outcome.right)


def words(study: Study) -> Findings:
    outcome = study.hidden
    keys, uses = outcome.trial.keys, count_photos(outcome.trial.library)
    scores, among_scored = _top_scores(outcome), _top_scores(outcome, set(keys))

    def summary(title: str, each: WordScores, columns: Integers) -> list[Cell]:
        means = [part[columns].mean() for part in (each.precision, each.recall, each.f1)]
        return [title, len(columns), *means, int((each.recall[columns] > 0).sum())]

    everything = np.arange(len(keys))
    thirds = zip(["Commonest", "Middle", "Rarest"], np.array_split(everything, 3), strict=True)
    rows = [
        summary("All", scores, everything),
        *(summary(f"{name} third", scores, third) for name, third in thirds if len(third)),
        summary("All, ranked among themselves", among_scored, everything),
    ]
    own = np.mean([key in uses for top in _leading(outcome) for key in top] or [False])
    each = zip(keys, scores.precision, scores.recall, scores.f1, strict=True)
    by_word: list[list[Cell]] = [
        [study.collection.name(key), uses[key], *row] for key, *row in each
    ]
    measures = ["Precision", "Recall", "F1"]
    return Findings(
        [
            outcome.trial.method,
            f"{own:.0%} of the top five are words that the library's owners have typed.",
        ],
        [
            Table("Mean over words", ["Words", "Count", *measures, "Ever right"], rows),
            Table("By word", ["Word", "Examples", *measures], by_word, detail=True),
        ],
    )


def ablation(study: Study) -> Findings:
    collection, trial = study.collection, study.main.trial

    def row(title: str, outcome: Outcome) -> list[Cell]:
        top = [] if trial.complete else [_top_scores(outcome).f1.mean()]
        return [title, *search_scores(outcome).mean(axis=0), *top]

    rows = [row("All stages", study.main)]
    for stage in STAGES:
        if stage == "text" and collection.text is None:
            continue
        if stage in TRAINED_STAGES:
            tagger = collection.train(trial.library, without={stage})
        else:
            tagger = study.main.tagger.skipping({stage})
        rows.append(row(f"Without {stage}", Outcome(collection, trial, tagger)))
    columns = ["Pipeline", *_SEARCH_COLUMNS, *([] if trial.complete else ["F1 of the top five"])]
    notes = [trial.method]
    if len({photo.batch for photo in trial.library}) == len(trial.library):
        notes.append("Every photo is alone in its batch, so nothing can spread within one.")
    if collection.text is None:
        notes.append("These features have no text tower, so there is no text match to remove.")
    return Findings(notes, [Table("One stage removed at a time", columns, rows)])
