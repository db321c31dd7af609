"""Spatial pyramid matching of dense SIFT (Lazebnik et al. 2006), as Chen et al. set it up."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import MiniBatchKMeans
from sklearn.metrics import pairwise_distances_argmin

from tagger.arrays import Floats
from tagger.encoders.classic.pixels import Pixels, grey, square

PATCH = 16
STEP = 8
LEVELS = 4
CODEBOOK_SAMPLE = 50_000


def dense_sift(rgb: Pixels, side: int = 200) -> Pixels:
    """Descriptors (grid, grid, 128) of 16-pixel patches, 8 pixels apart, at `side` pixels."""
    centres = range(PATCH // 2, side - PATCH // 2 + 1, STEP)
    # OpenCV describes a window six times as wide as the keypoint.
    points = [cv2.KeyPoint(x, y, PATCH / 6, 0) for y in centres for x in centres]
    _, descriptors = cv2.SIFT.create().compute(grey(square(rgb, side)), points)
    return np.asarray(descriptors, np.uint8).reshape(len(centres), len(centres), 128)


def fit_codebook(photos: Sequence[Pixels], words: int = 200) -> Floats:
    """Visual words (words, 128), by k-means on a sample of the photos' `dense_sift`."""
    random = np.random.default_rng(0)
    share = -(-CODEBOOK_SAMPLE // len(photos))
    sample = np.concatenate(
        [random.permutation(photo.reshape(-1, 128))[:share] for photo in photos], dtype=np.float32
    )
    return MiniBatchKMeans(min(words, len(sample)), random_state=0).fit(sample).cluster_centers_


def spatial_pyramid(descriptors: Pixels, codebook: Floats) -> Floats:
    """Histograms of visual words in 1, 4, 16 and 64 cells, weighted so that they sum to 1."""
    grid = len(descriptors)
    words = pairwise_distances_argmin(descriptors.reshape(-1, 128).astype(np.float32), codebook)
    histograms = []
    for level in range(LEVELS):
        band = np.arange(grid) * 2**level // grid
        cell = (band[:, None] * 2**level + band).ravel()
        counts = np.bincount(cell * len(codebook) + words, minlength=4**level * len(codebook))
        histograms.append(counts / len(words) / 2 ** (LEVELS - max(level, 1)))
    return np.concatenate(histograms, dtype=np.float32)


def intersection_kernel(first: Floats, second: Floats) -> Floats:
    """Σ min(a, b) for all pairs of rows: 1 for equal pyramids, 0 for those with no common word."""
    totals = first.sum(axis=1, dtype=float)[:, None] + second.sum(axis=1, dtype=float)
    return np.maximum(totals - cdist(first, second, "cityblock"), 0) / 2
