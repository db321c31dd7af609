"""Token merging (after Bolya et al. 2023): patches of the same sky or wall become one token."""

import numpy as np

from tagger.encoders.siglip.graph import Graph, Node


def merge(op: Graph, x: Node, sizes: Node, keys: Node, attention: Node, kept: int) -> list[Node]:
    """One photo's tokens (n, width) and their sizes in patches (1, n), reduced to `kept` tokens.

    Joining two tokens costs what it does in Ward's clustering: the distance of their keys,
    weighted here by the attention that they receive. The tokens that are dearest to join to a
    more important one stay, and each of the others is averaged into the nearest of those.
    """
    weights = op("MatMul", sizes, op("ReduceMean", attention, [0], keepdims=0))
    lightness = op("Reciprocal", op("Max", weights, 1e-12))
    lightness_down = op("Transpose", lightness)
    keys = op("LpNormalization", keys)
    distances = op("Sub", 1.0, op("Gemm", keys, keys, transB=1))
    costs = op("Div", distances, op("Add", lightness, lightness_down))

    upward = op("Where", op("Less", lightness, lightness_down), costs, np.inf)
    _, staying = op.several(2, "TopK", op("ReduceMin", upward, [1], keepdims=0), [kept])
    # A token that stays must choose itself, even beside an exact copy.
    costs = op("Sub", costs, op("EyeLike", costs))
    choices = op("Hardmax", op("Neg", op("Gather", costs, staying, axis=1)))
    members = op("Mul", op("Transpose", choices), sizes)
    totals = op("ReduceSum", members, [1])
    return [op("MatMul", op("Div", members, totals), x), op("Transpose", totals)]
