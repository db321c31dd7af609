from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tagger.evaluation.findings import Unsupported
from tagger.evaluation.histories import Community
from tagger.evaluation.personal import jensen_shannon, personalization
from tagger.evaluation.predictions import Predictions
from tagger.evaluation.trials import Study
from tests.tagger.evaluation.planted import cells, planted


def with_habits():
    """Half the owners add "travel" to every photo, and the others "family". Four have a future."""
    collection = planted(owners=100, days=1, size=10, typing=1, slips=0.3)
    habits = ["travel", "family"]
    photos = [replace(p, typed=p.typed | {habits[p.batch % 2]}) for p in collection.photos]
    photos = [replace(p, owner=f"owner {p.batch % 96}") for p in photos]
    return replace(collection, photos=photos)


def test_the_divergence_agrees_with_scipy():
    left, right = np.random.default_rng(0).dirichlet(np.ones(9), (2, 4))
    expected = cdist(left, right, "jensenshannon") ** 2 / np.log(2)
    assert jensen_shannon(left, right) == pytest.approx(expected)


def test_the_past_comes_before_the_future_and_repeats_no_set_of_tags():
    collection = planted()
    for history in Community(collection).histories:
        assert history.past.batches.max() < history.future.batches.min()
        tags = np.vstack([history.past.tags, history.future.tags])
        assert len(np.unique(tags, axis=0)) == len(tags)
    kept = Community(collection, keep_batch_tagged=True).photos
    assert len(kept) == sum(bool(photo.typed) for photo in collection.photos)


def test_no_model_sees_the_tags_that_it_is_to_predict():
    collection = with_habits()

    def cake(collection):
        community = Community(collection, keep_batch_tagged=True)
        owner = Predictions(community, community.histories[0])
        models = [*owner.baselines().values(), owner.equal_weights()]
        return owner.history, np.array(
            [m[..., community.keys.index("cake")].mean() for m in models]
        )

    history, before = cake(collection)
    photos = [
        replace(p, typed=frozenset({"cake"})) if p.id in history.future.ids else p
        for p in collection.photos
    ]
    _, after = cake(replace(collection, photos=photos))
    assert (after <= before + 0.001).all()


def test_habits_and_pixels_together_beat_either_alone():
    findings = personalization(Study(with_habits()))
    ap = {name: row["All"] for name, row in cells(findings, "AP by length").items()}
    assert ap["Owners"] == 4
    assert ap["CommunityPreference"] < ap["PersonalPreference"]
    assert ap["Three, cross-entropy with a prior"] > max(ap["Visual"], ap["PersonalPreference"])
    assert all(r["Own future"] < r["Others' futures"] for r in cells(findings, "Jensen").values())
    assert cells(findings, "Frequent")["owner 0"]["Frequent"].startswith("travel")
    assert list(cells(findings, "The choice")) == ["Nothing", "P@1", "P@5", "AP"]


def test_owners_with_one_batch_have_no_history():
    with pytest.raises(Unsupported, match="two batches"):
        personalization(Study(planted(days=1)))
