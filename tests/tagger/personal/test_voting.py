import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from tagger.personal.voting import NeighbourVoting

random = np.random.default_rng(0)
KINDS = [random.normal(size=(600, 5)), random.normal(size=(600, 9))]
TAGS = random.random((600, 7)) < 0.3
OWNERS = random.integers(4, size=600)


def test_votes_are_equation_10_over_other_owners_photos():
    votes = NeighbourVoting(k=9).fit(KINDS, TAGS, OWNERS).predict(KINDS, OWNERS)
    for owner in range(4):
        own = owner == OWNERS
        nearest = [
            NearestNeighbors().fit(kind[~own]).kneighbors(kind[own], 9, return_distance=False)
            for kind in KINDS
        ]
        shares = np.mean([TAGS[~own][rows].mean(axis=1) for rows in nearest], axis=0)
        assert votes[own] == pytest.approx(shares - TAGS.mean(axis=0), abs=1e-5)


def test_fewer_photos_than_k_all_vote():
    voting = NeighbourVoting(k=50).fit(np.eye(2), np.eye(2, dtype=bool), np.array([0, 1]))
    assert voting.predict(np.eye(2), np.array([0, 9])).tolist() == [[-0.5, 0.5], [0, 0]]


@pytest.mark.parametrize("size", [0, 5])
def test_no_voters_means_no_opinion(size):
    voting = NeighbourVoting().fit(KINDS[0][:size], TAGS[:size], np.zeros(size, int))
    assert not voting.predict(KINDS[0][:2], np.zeros(2, int)).any()
