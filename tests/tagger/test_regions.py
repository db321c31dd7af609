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
    np.testing.assert_allclose(regions.cosines(packed, rows), rows @ rows.T, atol=0.06)
