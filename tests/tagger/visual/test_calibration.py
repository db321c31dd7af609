import numpy as np
import pytest
from scipy.special import expit, logit

from tagger.visual.calibration import fit_weights


def fit(diligence, prior, spread, photos=40_000):
    """Photos show the tag with log-odds 2x − 2, and owners type it on a share of those."""
    random = np.random.default_rng(0)
    x = random.normal(scale=1.5, size=(photos, 1)).astype(np.float32)
    typed = random.random(x.shape) < diligence * expit(2 * x - 2)
    ones = np.ones_like(x)
    return fit_weights([ones, x], typed * ones, ones, np.array([prior]), np.array([spread]))[0]


@pytest.mark.parametrize("diligence", [0.2, 0.8])
def test_the_chance_of_showing_is_recovered_however_seldom_people_type(diligence):
    weights = fit(diligence, [-3, 1, 0], [3, 3, 3])
    np.testing.assert_allclose(weights, [-2, 2, logit(diligence)], atol=0.25)


def test_a_few_photos_leave_the_prior_nearly_alone():
    np.testing.assert_allclose(fit(0.2, [-3, 1, 0], [0.3] * 3, photos=10), [-3, 1, 0], atol=0.2)


def test_a_deviation_of_zero_fixes_a_weight():
    assert fit(0.5, [-3, 0.5, 0], [3, 0, 3])[1] == 0.5
