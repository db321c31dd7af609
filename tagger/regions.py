"""A photo's regions: a vector in the text's space for each part of it, kept in a few kilobytes.

The parts of one photo repeat a few things, so they are kept as mixtures of their leading singular
vectors, which have four bits a value. No word has a part in that, so the vocabulary can change.

Shapes: R regions, r singular vectors, d features, k words.
"""

import struct
from collections.abc import Sequence

import numpy as np

from tagger.arrays import Floats
from tagger.kernels import unit

MAX_BYTES = 8000
_SHAPE = struct.Struct("<HH")  # R and r
# The best step between 16 even levels for normal values, in deviations (Max, 1960).
_STEP = 0.335


def pack(regions: Floats) -> bytes:
    """From unit rows (R, d), where d is even."""
    count, width = regions.shape
    rank = min((MAX_BYTES - _SHAPE.size) // (count + width // 2), count, width)
    variances, axes = np.linalg.eigh(regions @ regions.T)
    basis = unit(axes[:, -rank:].T @ regions)
    levels = np.floor(basis * width**0.5 / _STEP + 8).clip(0, 15).astype(np.uint8)
    mixtures = axes[:, -rank:] * np.sqrt(variances[-rank:].clip(0))
    weights = np.rint(mixtures * 127).astype(np.int8)
    pairs = levels[:, 0::2] << 4 | levels[:, 1::2]
    return _SHAPE.pack(count, rank) + weights.tobytes() + pairs.tobytes()


def unpack(packed: bytes) -> tuple[Floats, Floats]:
    """Mixtures (R, r) and a basis (r, d), whose product is the regions as unit rows."""
    count, rank = _SHAPE.unpack_from(packed)
    weights = np.frombuffer(packed, np.int8, count * rank, _SHAPE.size).reshape(count, rank)
    pairs = np.frombuffer(packed, np.uint8, offset=_SHAPE.size + weights.size).reshape(rank, -1)
    levels = np.stack([pairs >> 4, pairs & 15], axis=2).reshape(rank, -1)
    basis, mixtures = unit(levels - np.float32(7.5)), weights.astype(np.float32)
    lengths = np.sqrt((mixtures @ (basis @ basis.T) * mixtures).sum(axis=1, keepdims=True))
    return mixtures / np.maximum(lengths, 1e-9), basis


def best_cosines(photos: Sequence[bytes], directions: Floats) -> Floats:
    """(photos, k): of each photo's region that lies nearest to each of the unit `directions`."""
    mixtures, bases = zip(*map(unpack, photos), strict=True)
    along = np.split(np.vstack(bases) @ directions.T, np.cumsum([len(each) for each in bases[:-1]]))
    return np.array(
        [(mixed @ each).max(axis=0) for mixed, each in zip(mixtures, along, strict=True)]
    )
