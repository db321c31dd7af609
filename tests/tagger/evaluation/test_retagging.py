from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KernelDensity

from tagger.evaluation.findings import Unsupported
from tagger.evaluation.retagging import BATCH, retagging, simulate_batches
from tagger.evaluation.rivals import METHODS, kernel_densities, random_walk
from tagger.evaluation.trials import Study
from tests.tagger.evaluation.planted import cells, planted


def test_densities_are_scikit_learns_up_to_a_factor():
    random = np.random.default_rng(0)
    training, tested = random.normal(size=(40, 3)), random.normal(size=(9, 3))
    tags = random.random((40, 2)) < [0.2, 0.7]
    estimator = KernelDensity(bandwidth=np.sqrt(training.var(axis=0).sum() / 2))
    expected = [np.exp(estimator.fit(training[has]).score_samples(tested)) for has in tags.T]
    ratios = kernel_densities(training, tags, tested).T / expected
    assert ratios == pytest.approx(np.full((2, 9), ratios.mean()))


def test_the_random_walk_ends_where_its_steps_lead():
    random = np.random.default_rng(0)
    start, proximity = random.random(5), random.random((5, 5))
    walked = start
    for _ in range(60):
        walked = (walked / proximity.sum(axis=1)) @ proximity / 2 + start / 2
    assert random_walk(start, proximity) == pytest.approx(walked)


def test_simulated_batches_hold_each_photo_once_among_others_with_its_tags():
    typed = np.tile(np.eye(4, 3, dtype=bool), (BATCH, 1))
    batches = simulate_batches(typed)
    assert sorted(batches) == [list(range(first, 4 * BATCH, 4)) for first in range(4)]


def test_every_method_moves_the_owners_slips_down():
    findings = retagging(Study(planted(typing=1, slips=0.9)))
    assert "The batches are real." in findings.notes
    rows = cells(findings, "MAP against the labels")
    for setting in "AB":
        row = rows[f"{setting}, all tags"]
        assert all(row[method] > row["Chance"] + 0.15 for method in METHODS), row


def test_simulated_batches_are_called_so_and_setting_a_needs_labels():
    alone = planted(owners=150, days=1, size=1, typing=1, slips=0.9)
    findings = retagging(Study(replace(alone, labels={}, concepts=())))
    assert any("SIMULATED" in note for note in findings.notes)
    [table] = findings.tables
    assert [row[0] for row in table.rows] == ["B, all tags"]


def test_only_dictionary_words_are_learned_and_in_their_base_forms():
    collection = replace(planted(typing=1), labels={}, concepts=())
    extra = [{"running", "nikon"}, {"run", "xqzzt"}]
    photos = [replace(p, typed=p.typed | extra[p.id % 2]) for p in collection.photos]
    assert "with 7 words" in retagging(Study(replace(collection, photos=photos))).notes[0]


def test_one_owner_has_nobody_to_learn_from():
    with pytest.raises(Unsupported, match="other people's photos"):
        retagging(Study(planted(owners=1)))
