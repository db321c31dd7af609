import numpy as np
import pytest
from scipy import sparse
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge

from tagger.visual.ridge import KernelRidge

RANDOM = np.random.default_rng(0)
FEATURES = RANDOM.normal(size=(150, 6)).astype(np.float32)
TAGS = (FEATURES[:, :3] + RANDOM.normal(size=(150, 3)) > 1).astype(np.float32)
TRUST = RANDOM.choice([0.3, 1], 150).astype(np.float32)
GROUPS = np.concatenate([np.arange(100), np.repeat(np.arange(100, 105), 10)])


@pytest.fixture
def fitted():
    ridge = KernelRidge(most_landmarks=40)
    return ridge, ridge.fit_predict(FEATURES, sparse.csc_array(TAGS), TRUST, GROUPS)


def refitted(ridge, rows):
    """scikit-learn's predictions for all photos, from training on these."""
    mapped = Nystroem(gamma=ridge.gamma, n_components=40).fit(ridge.landmarks).transform(FEATURES)
    return Ridge(ridge.penalty).fit(mapped[rows], TAGS[rows], TRUST[rows]).predict(mapped)


def test_predictions_agree_with_scikit_learn(fitted):
    ridge, _ = fitted
    np.testing.assert_allclose(ridge.predict(FEATURES), refitted(ridge, slice(None)), atol=0.005)


@pytest.mark.parametrize("group", [0, 57, 100, 104])
def test_held_out_predictions_are_those_of_training_without_the_group(fitted, group):
    ridge, held_out = fitted
    inside = group == GROUPS
    np.testing.assert_allclose(held_out[inside], refitted(ridge, ~inside)[inside], atol=0.005)


@pytest.mark.parametrize("row", [3, 120])
def test_one_photo_can_be_left_out_afterwards(fitted, row):
    ridge, _ = fitted
    rows = np.array([row])
    ours = ridge.leave_out(ridge.predict(FEATURES[rows]), rows, TAGS[rows])
    np.testing.assert_allclose(ours, refitted(ridge, np.arange(150) != row)[rows], atol=0.005)
