from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, precision_recall_fscore_support

from tagger.evaluation import errors, learning, quality
from tagger.evaluation.collection import batches_of
from tagger.evaluation.findings import Unsupported
from tagger.evaluation.trials import Study, hidden_trial
from tagger.pipeline import STAGES
from tests.tagger.evaluation.planted import cells, planted


@pytest.fixture(scope="module")
def study():
    return Study(planted(days=6))


def test_the_measures_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    right, scores = random.random((80, 7)) < 0.3, random.random((80, 7))
    everything = np.ones_like(right)
    assert quality.search_precision(right, everything, scores) == pytest.approx(
        average_precision_score(right, scores, average=None)
    )
    words = quality.score_words(scores > 0.6, right)
    expected = precision_recall_fscore_support(right, scores > 0.6)[:3]
    assert np.array([*words, words.f1]) == pytest.approx(np.array(expected))


def test_a_right_photo_that_is_never_returned_counts_as_zero_and_the_second_order_breaks_ties():
    right, returned = np.array([[0, 1, 1]], bool).T, np.array([[1, 1, 0]], bool).T
    tied, second = np.ones((3, 1)), np.array([[0.1, 0.2, 0.9]]).T
    assert quality.search_precision(right, returned, tied, second) == [0.5]


def test_hidden_tags_are_gone_from_the_library_and_no_others():
    collection = planted(typing=1)
    trial = hidden_trial(collection)
    for before, after in zip(collection.photos, trial.library, strict=True):
        assert after.typed == (frozenset() if before.id in trial.truth else before.typed)
    assert all(tags == collection.photos[id].typed for id, tags in trial.truth.items())
    kept = {sum(bool(photo.typed) for photo in batch) for batch in batches_of(trial.library)}
    assert kept == {0, 1, 3, 6}


def test_a_library_with_hardly_any_tags_is_told_so():
    with pytest.raises(Unsupported, match="too few tags"):
        hidden_trial(planted(owners=1, days=1))


def test_search_finds_what_the_owners_left_out(study):
    rows = cells(quality.search(study), "Mean")
    assert rows["The owners' tags alone"]["Precision"] == 1
    assert rows["The owners' tags alone"]["Recall"] == pytest.approx(0.7, abs=0.06)
    assert rows["Tagrank"]["MAP by confidence"] > 0.95


def test_the_labels_never_reach_the_product(study):
    shifted = {id: study.collection.labels[id - 1] for id in list(study.collection.labels)[1:]}
    other = Study(replace(study.collection, labels=shifted))
    assert other.main.lists == study.main.lists[1:]
    assert cells(quality.search(other), "Mean")["Tagrank"]["MAP by confidence"] < 0.3


def test_the_top_five_hold_a_hidden_word(study):
    assert cells(quality.words(study), "Mean")["All"]["Recall"] > 0.95


def test_reliability_counts_each_suggestion_once(study):
    rows = cells(errors.reliability(study), "By confidence").values()
    suggested = study.main.listed & ~study.main.typed
    assert sum(row["Tags"] for row in rows) == suggested.sum()
    right = sum(row["Tags"] * row["Share right"] for row in rows)
    assert right == pytest.approx((suggested & study.main.right).sum())


def test_a_wrong_label_is_among_the_worst_examples(study):
    collection = study.collection
    id = next(p.id for p in collection.photos if not p.typed and "dog" in collection.labels[p.id])
    labels = {**collection.labels, id: frozenset({"cake"})}
    examples = errors.mistakes(Study(replace(collection, labels=labels))).examples
    faults = [example.fault.split(",")[0] for example in examples if example.photo == id]
    assert faults == ["“dog” suggested", "“cake” missed"]


def test_examples_teach_a_word_that_was_taken_out(study):
    [curves] = learning.learning(study).plots
    for points in curves.lines.values():
        by_examples = dict(points)
        assert by_examples[0] < 0.35 and by_examples[10] > 0.9


def test_the_ablation_has_a_row_for_each_stage():
    rows = cells(quality.ablation(Study(planted(days=2, typing=0.3, slips=0.6))), "One stage")
    assert list(rows) == ["All stages", *(f"Without {s}" for s in STAGES if s != "text")]
    assert len({row["MAP by relevance"] + row["Recall"] for row in rows.values()}) > 1
