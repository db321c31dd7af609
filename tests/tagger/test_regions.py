import numpy as np
import pytest

from tagger import regions
from tagger.kernels import unit


@pytest.mark.parametrize(("count", "width"), [(1, 64), (18, 64), (71, 768), (262, 1152)])
def test_regions_of_a_few_things_come_back_from_a_few_kilobytes(count, width):
    random = np.random.default_rng(0)
    rows = unit(random.dirichlet([0.3] * 8, count) @ random.normal(size=(8, width)))
    packed = regions.pack(rows.astype(np.float32))
    assert len(packed) <= regions.MAX_BYTES
    np.testing.assert_allclose(
        np.matmul(*regions.unpack(packed)) @ rows.T, rows @ rows.T, atol=0.06
    )


def test_the_best_region_is_found_in_photos_of_any_size():
    random = np.random.default_rng(0)
    *photos, words = (unit(random.normal(size=(count, 256))) for count in (3, 20, 1, 7))
    best = regions.best_cosines(list(map(regions.pack, photos)), words)
    np.testing.assert_allclose(best, [(rows @ words.T).max(axis=0) for rows in photos], atol=0.02)
