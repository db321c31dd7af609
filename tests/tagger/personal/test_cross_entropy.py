import numpy as np
import pytest

from tagger.personal.cross_entropy import CrossEntropySearch

OPTIMUM = np.array([[0.2, 0.8, 0.35], [0.65, 0.3, 0.75]])
START = np.full((2, 3), 0.5)


def nearness(samples):
    return -np.square(samples - OPTIMUM).sum(axis=(1, 2))


@pytest.mark.parametrize("seed", range(3))
def test_finds_a_planted_optimum(seed):
    found = CrossEntropySearch(trials=100, seed=seed).maximize(nearness, START)
    assert found == pytest.approx(OPTIMUM, abs=0.1)


def test_a_pull_stops_short_of_the_optimum_on_the_right_side():
    found = CrossEntropySearch().maximize(nearness, START, pull=0.3)
    progress = (found - START) / (OPTIMUM - START)
    assert ((progress > 0.2) & (progress < 1)).all()


def test_a_pull_keeps_weights_that_do_not_matter_from_drifting():
    def flat(samples):
        return np.zeros(len(samples))

    assert np.abs(CrossEntropySearch().maximize(flat, START) - START).mean() > 0.3
    assert CrossEntropySearch().maximize(flat, START, pull=0.3) == pytest.approx(START, abs=0.07)
