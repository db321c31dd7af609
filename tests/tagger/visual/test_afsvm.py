import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from tagger.visual.afsvm import AFSVM, REMOVED_WEIGHT, Platt, RbfSVMs, Sampling

SAMPLING = Sampling(positives=40, negatives=60)


@pytest.fixture
def data():
    random = np.random.default_rng(0)
    features = random.normal(size=(400, 12))
    truth = features[:, :4] + 0.3 * random.normal(size=(400, 4)) > [0.3, 0.8, 1.2, 1.6]
    tags = truth[:300].astype(float)
    tags[np.flatnonzero(~truth[:300, 0])[:5], 0] = -1
    return features[:300], tags, features[300:], truth[300:]


def reference(features, tags, unseen, **settings):
    columns = [
        SVC(**settings).fit(features[rows], weights > 0, np.abs(weights)).decision_function(unseen)
        for rows, weights in SAMPLING.draw(tags)
    ]
    return np.column_stack(columns)


@pytest.mark.parametrize("values", [0, 3])
def test_afsvm_agrees_with_scikit_learn_on_the_same_augmented_features(data, values):
    features, tags, unseen, truth = data
    before, after = (np.tanh(each[:, :values]) if values else None for each in (features, unseen))
    model = AFSVM(popular=2, sampling=SAMPLING).fit(features, sparse.csr_array(tags), before)
    augmented = model.augment(features, before)
    assert augmented.shape[1] == 12 + 2 + values
    theirs = reference(augmented, tags, model.augment(unseen, after), gamma=model.svms.gamma)
    np.testing.assert_allclose(model.decision_function(unseen, after), theirs, atol=0.01)
    assert roc_auc_score(truth, theirs) > 0.9


def test_the_added_features_are_the_popular_tags_decision_values(data):
    features, tags, unseen, _ = data
    added = AFSVM(popular=1, sampling=SAMPLING).fit(features, tags).augment(unseen)[:, -1]
    commonest = reference(features, tags, unseen, kernel="linear")[:, 0]
    assert np.corrcoef(added, commonest)[0, 1] > 0.999


def test_sampling_is_bounded_balanced_and_keeps_removals(data):
    _, tags, _, _ = data
    rows, weights = next(SAMPLING.draw(tags))
    assert len(set(rows)) == 40 + 5 + 60
    assert (tags[rows[weights > 0], 0] == 1).all()
    assert set(rows[weights == -REMOVED_WEIGHT]) == set(np.flatnonzero(tags[:, 0] < 0))
    assert weights[weights > 0].sum() == pytest.approx(65)


def test_a_tag_on_every_photo_or_on_none_gets_a_constant(data):
    features, _, unseen, _ = data
    tags = np.tile([1, 0], (len(features), 1))
    assert (RbfSVMs().fit(features, tags).decision_function(unseen) == [1, -1]).all()


@pytest.mark.parametrize("share", [0.005, 0.1, 0.5])
def test_platt_agrees_with_logistic_regression_on_softened_targets(share):
    random = np.random.default_rng(1)
    present = random.random(2000) < share
    decisions = (random.normal(size=2000) * 0.3 + present - 1)[:, None]
    targets = np.where(present, 1 - 1 / (present.sum() + 2), 1 / ((~present).sum() + 2))
    theirs = LogisticRegression(C=1e9, tol=1e-10).fit(
        np.vstack([decisions, decisions]), np.repeat([1, 0], 2000), np.r_[targets, 1 - targets]
    )
    ours = Platt().fit(decisions, present[:, None]).predict_proba(decisions)
    np.testing.assert_allclose(ours[:, 0], theirs.predict_proba(decisions)[:, 1], atol=2e-3)
