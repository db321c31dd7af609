"""Linear layers, in float32 or in 8-bit integers."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tagger.arrays import Floats
from tagger.encoders.siglip.checkpoint import Affine
from tagger.encoders.siglip.graph import CONTRIB, Graph, Node

# The byte that stands for zero. A GELU's output is almost all positive.
CENTRED, MOSTLY_POSITIVE = 128, 16

# Takes an input and its zero, and gives a function that applies any layer to it.
Linear = Callable[[Graph, Node, int], Callable[[Affine], Node]]


def in_float32(op: Graph, x: Node, zero: int = CENTRED) -> Callable[[Affine], Node]:
    return lambda layer: op("Add", op("MatMul", x, layer.weight.T), layer.bias)


def in_int8(op: Graph, x: Node, zero: int = CENTRED) -> Callable[[Affine], Node]:
    """Each row of x (tokens, width) gets its own scale as it arrives.

    So nothing needs calibration, and a token with huge values costs the others no precision.
    """
    above = op("Div", op("ReduceMax", x, [1], keepdims=0), 255.0 - zero)
    below = op("Div", op("ReduceMin", x, [1], keepdims=0), -float(zero))
    steps = op("Max", above, below, 1e-12)
    zeros = op("Expand", np.uint8(zero), op("Shape", steps))
    levels = op("QuantizeLinear", x, steps, zeros, axis=0)

    def apply(layer: Affine) -> Node:
        weights, scales = quantize_weights(layer.weight)
        # Given as the product's own, the rows' scales are applied in place.
        inputs = levels, weights.T, op("Unsqueeze", steps, [1]), scales, np.uint8(zero)
        return op("Add", op("MatMulIntegerToFloat", *inputs, domain=CONTRIB), layer.bias)

    return apply


def quantize_weights(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Integers (outputs, inputs) and a scale for each output, the same on every processor.

    Without VNNI, x86 adds each two neighbouring products in 16 bits, which saturate. That cannot
    happen while two neighbours sum to at most 128, which leaves more levels than 7 bits would.
    """
    pairs = np.abs(weight[:, 0::2] + weight[:, 1::2]).max(axis=1)
    scales = np.maximum(np.maximum(pairs, np.abs(weight).max(axis=1)) / 127, 1e-30)
    return np.rint(weight / scales[:, None]).astype(np.int8), scales
