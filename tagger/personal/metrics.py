"""The quality of a ranking: E in Eq. 2."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tagger.arrays import Booleans, Floats


def ranked_hits(scores: Floats, truth: Booleans) -> Booleans:
    """`truth` in the order of falling `scores`, along the last axis."""
    order = np.argsort(-scores, axis=-1)
    return np.take_along_axis(np.broadcast_to(truth, scores.shape), order, axis=-1)


def average_precision(hits: Booleans) -> Floats:
    """Non-interpolated, along the last axis. Zero where nothing is right."""
    found = hits.cumsum(axis=-1, dtype=np.int32)
    precisions = (found * hits) @ (1 / np.arange(1, hits.shape[-1] + 1))
    return precisions / np.maximum(hits.sum(axis=-1), 1)


def precision_at(hits: Booleans, k: int) -> Floats:
    return hits[..., :k].sum(axis=-1) / k


METRICS: dict[str, Callable[[Booleans], Floats]] = {
    "p@1": partial(precision_at, k=1),
    "p@5": partial(precision_at, k=5),
    "ap": average_precision,
}
