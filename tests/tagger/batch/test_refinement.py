import math

import numpy as np
import pytest
from scipy.linalg import solve_sylvester
from scipy.sparse.csgraph import laplacian

from tagger.batch.refinement import limit_degree, refine, tag_proximity


def graph(random, size):
    weights = random.random((size, size))
    return (weights + weights.T) / 2


@pytest.mark.parametrize(("photos", "tags"), [(1, 1), (1, 6), (12, 1), (12, 30), (60, 8)])
def test_refinement_agrees_with_scipy(photos, tags):
    random = np.random.default_rng(photos + tags)
    scores = random.random((photos, tags))
    similarity, proximity = graph(random, photos), graph(random, tags)
    theirs = solve_sylvester(
        3 * laplacian(similarity) + np.eye(photos), 0.5 * laplacian(proximity), scores
    )
    np.testing.assert_allclose(refine(scores, similarity, proximity), theirs, atol=1e-10)


def test_a_limited_graph_does_not_flatten_a_large_batch():
    random = np.random.default_rng(0)
    scores, similarity = random.random((200, 1)), graph(random, 200)
    assert refine(scores, similarity, np.ones((1, 1))).std() < 0.01 * scores.std()
    assert refine(scores, limit_degree(similarity), np.ones((1, 1))).std() > 0.2 * scores.std()


def test_limiting_leaves_weak_edges_alone():
    weak = np.array([[0, 0.1], [0.1, 0]])
    np.testing.assert_array_equal(limit_degree(weak), weak)


def test_proximity_is_the_exponential_of_the_google_distance():
    proximity = tag_proximity(np.array([[100, 10, 0], [10, 20, 0], [0, 0, 0]]), photos=1000)
    assert proximity[0, 1] == pytest.approx(math.exp(-math.log(100 / 10) / math.log(1000 / 20)))
    assert proximity[0, 0] == 1
    assert proximity[0, 2] == 0
