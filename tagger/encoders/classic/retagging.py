"""The three global features of Chen et al., section 4.1."""

import cv2
import numpy as np

from tagger.arrays import Floats
from tagger.encoders.classic.pixels import Pixels, cells, grey, square

SIDE = 128


def grid_colour_moments(rgb: Pixels) -> Floats:
    """225 values: 3 moments (mean, deviation, skew) × 3 CIELAB channels × a 5 × 5 grid."""
    lab = cv2.cvtColor(square(rgb, 125).astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    values = cells(lab.transpose(2, 0, 1).astype(np.float64), 5)
    mean = values.mean(axis=-1)
    centred = values - mean[..., None]
    squared = centred * centred
    moments = [mean, np.sqrt(squared.mean(axis=-1)), np.cbrt((squared * centred).mean(axis=-1))]
    return np.concatenate(moments, axis=None, dtype=np.float32)


def wavelet_texture(rgb: Pixels) -> Floats:
    """128 values: the mean and deviation of the magnitudes in 64 Haar bands.

    12 bands are the details of a four-level pyramid. 52 are three levels of a tree that splits
    every band but the diagonal one again (Manjunath and Ma 1996).
    """
    image = grey(square(rgb, SIDE)).astype(np.float32)[None]
    levels, smooth = [], image
    for _ in range(4):
        smooth, *details = _haar(smooth)
        levels.append(np.concatenate(details))
    parents = image
    for _ in range(3):
        bands = _haar(parents)
        levels.append(np.concatenate(bands))
        parents = np.concatenate(bands[:3])
    magnitudes = [np.abs(level).reshape(len(level), -1) for level in levels]
    return np.concatenate([np.c_[m.mean(axis=1), m.std(axis=1)] for m in magnitudes], axis=None)


def edge_directions(rgb: Pixels) -> Floats:
    """73 values: the share of pixels on a Canny edge, in steps of 5°, then the share on none."""
    image = cv2.GaussianBlur(grey(square(rgb, SIDE)), (3, 3), 0)
    edges = cv2.Canny(image, 50, 150) > 0
    across, down = cv2.spatialGradient(image)
    degrees = np.degrees(np.arctan2(down[edges], across[edges], dtype=np.float64))
    counts = np.bincount(np.rint(degrees / 5).astype(int) % 72, minlength=72)
    return (np.append(counts, (~edges).sum()) / edges.size).astype(np.float32)


def global_features(rgb: Pixels) -> Floats:
    """All 426 values, put on scales at which the three kinds vary about equally between photos."""
    colour = grid_colour_moments(rgb) / 180
    texture = np.log1p(wavelet_texture(rgb)) / 5
    edges = np.sqrt(edge_directions(rgb)) * 10
    return np.concatenate([colour, texture, edges])


def _haar(planes: Floats) -> list[Floats]:
    """One level for (n, side, side): the smooth, horizontal, vertical and diagonal bands."""
    a, b, c, d = (planes[:, y::2, x::2] for y in (0, 1) for x in (0, 1))
    return [(a + b + c + d) / 2, (a + b - c - d) / 2, (a - b + c - d) / 2, (a - b - c + d) / 2]
