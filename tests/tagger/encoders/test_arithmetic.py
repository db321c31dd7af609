"""8-bit layers and token merging."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tagger.encoders.siglip.checkpoint import Affine
from tagger.encoders.siglip.graph import Graph
from tagger.encoders.siglip.linear import CENTRED, MOSTLY_POSITIVE, in_int8, quantize_weights
from tagger.encoders.siglip.merging import merge
from tagger.encoders.siglip.runtime import onnxruntime


def evaluate(build, x):
    op = Graph()
    graph = op.serialize(build(op, op.input(np.float32, *x.shape)))
    return onnxruntime.InferenceSession(graph).run(None, {"input": x.astype(np.float32)})[0]


@given(arrays(np.float32, (3, 8), elements=st.floats(-1e4, 1e4, width=32)))
def test_no_two_neighbouring_products_can_overflow_16_bits(weight):
    levels, scales = quantize_weights(weight)
    pairs = levels.astype(int).reshape(3, -1, 2)
    assert 255 * pairs.clip(min=0).sum(axis=2).max() < 2**15
    assert 255 * pairs.clip(max=0).sum(axis=2).min() >= -(2**15)
    assert (np.abs(levels * scales[:, None] - weight) <= 0.501 * scales[:, None]).all()


@pytest.mark.parametrize("zero", [CENTRED, MOSTLY_POSITIVE])
def test_the_largest_products_do_not_saturate_on_this_processor(zero):
    layer = Affine(np.repeat([[1.0], [-1.0]], 256, axis=1), np.zeros(2))
    y = evaluate(lambda op, x: in_int8(op, x, zero)(layer), np.ones((5, 256)))
    np.testing.assert_allclose(y, [[256, -256]] * 5, rtol=0.01)


def test_each_token_keeps_its_precision_beside_huge_and_empty_ones():
    random = np.random.default_rng(0)
    layer = Affine(random.normal(size=(32, 64)), random.normal(size=32))
    x = random.normal(size=(4, 64)) * [[1], [1e4], [1e-3], [0]]
    y, product = evaluate(lambda op, x: in_int8(op, x)(layer), x), x @ layer.weight.T
    errors = np.linalg.norm(y - layer.bias - product, axis=1)
    assert (errors <= 0.02 * np.linalg.norm(product, axis=1) + 1e-5).all()


def merged(tokens, sizes, received, kept):
    """Tokens and their sizes. Each token is its own key, and receives the given attention."""

    def build(op, x):
        attention = np.tile(received, (2, len(tokens), 1))
        x, totals = merge(op, x, op("Identity", sizes[None]), x, attention, kept)
        return op("Concat", x, op("Transpose", totals), axis=1)

    result = evaluate(build, tokens)
    return result[:, :-1], result[:, -1]


@given(st.integers(0, 1000), st.integers(1, 12), st.integers(1, 12))
def test_merging_keeps_every_patch_and_their_mean(seed, distinct, kept):
    random = np.random.default_rng(seed)
    tokens = random.normal(size=(distinct, 8))[random.integers(distinct, size=12)]
    sizes = random.integers(1, 5, 12).astype(float)
    result, totals = merged(tokens, sizes, random.integers(3, size=12) / 2, kept)
    assert len(result) == kept
    assert totals.sum() == sizes.sum()
    np.testing.assert_allclose(totals @ result, sizes @ tokens, atol=1e-4)


def test_merging_joins_copies_and_spares_a_lone_token():
    kinds = np.random.default_rng(0).normal(size=(3, 8))
    tokens = kinds[[0, 1, 1, 2, 2, 2, 1, 2, 2, 2]]
    result, totals = merged(tokens, np.ones(10), np.linspace(1, 2, 10), kept=3)
    assert sorted(totals) == [1, 3, 6]
    np.testing.assert_allclose(result[totals.argsort()], kinds, atol=1e-5)
