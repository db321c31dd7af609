import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from tagger.personal.metrics import METRICS, average_precision, ranked_hits
from tagger.personal.model import MAX_TAGS, Personalizer


def planted(photos, seed):
    """The first function knows tags 0 to 5, the second tags 6 to 11. Elsewhere each is noise."""
    random = np.random.default_rng(seed)
    tags = random.random((photos, 12)) < 0.3
    scores = 2 * random.random((2, photos, 12))
    scores[0, :, :6], scores[1, :, 6:] = tags[:, :6], tags[:, 6:]
    return scores, tags


def test_average_precision_agrees_with_scikit_learn():
    scores, tags = planted(20, 0)
    scores, tags = scores.sum(axis=0), tags | np.eye(20, 12, dtype=bool)
    expected = [
        average_precision_score(*row) for row in zip(tags, scores, strict=True) if any(row[0])
    ]
    assert average_precision(ranked_hits(scores, tags))[tags.any(axis=1)] == pytest.approx(expected)


@pytest.mark.parametrize("metric", METRICS)
def test_each_tag_comes_to_trust_the_function_that_knows_it(metric):
    model = Personalizer([0.5, 0.5], metric).fit(*planted(60, 1))
    trust = model.weights_[0] - model.weights_[1]
    assert trust[:6].mean() > 0.1 > -0.1 > trust[6:].mean()
    scores, tags = planted(300, 2)
    learned, equal = (
        METRICS[metric](ranked_hits(fused, tags)).mean()
        for fused in (model.predict(scores), scores.sum(axis=0))
    )
    assert learned > equal + 0.02


def test_the_same_history_gives_the_same_weights():
    first, second = (Personalizer([0.5, 0.5], rounds=9).fit(*planted(9, 0)) for _ in range(2))
    assert np.array_equal(first.weights_, second.weights_)


@pytest.mark.parametrize("photos", [0, 1, 4])
def test_a_short_history_keeps_the_prior(photos):
    model = Personalizer([0.7, 0.2]).fit(*planted(photos, 0))
    assert model.weights_.tolist() == [[0.7] * 12, [0.2] * 12]


def test_an_owners_tag_is_searched_and_important_in_a_large_vocabulary():
    scores = np.random.default_rng(0).uniform(0.3, 0.6, (1, 30, 1000))
    scores[..., 900] = 0.4
    tags = np.tile(np.arange(1000) == 900, (30, 1))
    model = Personalizer([0.5]).fit(scores, tags)
    assert model.importance_.argmax() == 900
    assert (model.weights_ != 0.5).sum() <= MAX_TAGS
