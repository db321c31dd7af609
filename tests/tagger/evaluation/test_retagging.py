from dataclasses import replace

import numpy as np
import pytest
from sklearn.neighbors import KernelDensity

from tagger.evaluation.findings import Unsupported
from tagger.evaluation.retagging import retagging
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


def test_every_method_moves_the_owners_slips_down():
    findings = retagging(Study(planted(typing=1, slips=0.9)))
    rows = cells(findings, "MAP against the labels")
    for setting in "AB":
        row = rows[f"{setting}, all tags"]
        assert all(row[method] > row["Chance"] + 0.15 for method in METHODS), row


def test_setting_a_needs_labels():
    collection = replace(planted(typing=1, slips=0.9), labels={}, concepts=())
    [table] = retagging(Study(collection)).tables
    assert [row[0] for row in table.rows] == ["B, all tags"]


def test_lone_photos_train_the_models_and_only_real_batches_are_tested():
    alone = planted(owners=150, days=1, size=1, typing=1, slips=0.9)
    with pytest.raises(Unsupported, match="every photo is alone"):
        retagging(Study(alone))
    photos = [replace(p, owner="ann", batch=p.id // 10) if p.id < 30 else p for p in alone.photos]
    note = retagging(Study(replace(alone, photos=photos))).notes[0]
    assert note.startswith("120 photos")
    assert "30 photos of the others are tagged again in 3 batches" in note


def test_only_dictionary_words_are_learned_and_in_their_base_forms():
    collection = replace(planted(typing=1), labels={}, concepts=())
    extra = [{"running", "nikon"}, {"run", "xqzzt"}]
    photos = [replace(p, typed=p.typed | extra[p.id % 2]) for p in collection.photos]
    assert "with 7 words" in retagging(Study(replace(collection, photos=photos))).notes[0]


def test_one_owner_has_nobody_to_learn_from():
    with pytest.raises(Unsupported, match="other people's photos"):
        retagging(Study(planted(owners=1)))
