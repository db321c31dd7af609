"""The three features by which Li et al. find visual neighbours, section 4.2."""

from functools import cache

import cv2
import numpy as np
from scipy import fft

from tagger.arrays import Floats, Integers
from tagger.encoders.classic.pixels import Pixels, cells, grey, neighbours, square

SIDE = 128
GIST_SIDE = 64


def color(rgb: Pixels) -> Floats:
    """COLOR, 64 values: a correlogram (44), texture moments (14) and RGB moments (6)."""
    rgb = square(rgb, SIDE)
    moments = np.concatenate(cv2.meanStdDev(rgb), axis=None) / 255
    return np.concatenate([_correlogram(rgb), _texture_moments(rgb), moments], dtype=np.float32)


def cslbp(rgb: Pixels) -> Floats:
    """CSLBP (Heikkilä et al. 2009), 80 values: 16 patterns in each quarter and in the centre."""
    ring = neighbours(grey(square(rgb, SIDE + 2)) / 255)
    patterns = np.tensordot([1, 2, 4, 8], ring[:4] - ring[4:] > 0.01, axes=1)
    centre = slice(SIDE // 4, 3 * SIDE // 4)
    regions = [*cells(patterns, 2), patterns[centre, centre].ravel()]
    shares = [np.bincount(region, minlength=16) / region.size for region in regions]
    return np.concatenate(shares, dtype=np.float32)


def gist(rgb: Pixels) -> Floats:
    """GIST (Oliva and Torralba 2001), 960 values: 3 channels × 20 Gabor filters × a 4 × 4 grid."""
    image = np.log1p(square(rgb, GIST_SIDE).astype(np.float32))
    detail = image - cv2.GaussianBlur(image, (0, 0), 3)
    contrast = np.sqrt(cv2.GaussianBlur(detail.mean(axis=2) ** 2, (0, 0), 3))
    planes = detail.transpose(2, 0, 1) / (0.2 + contrast)
    energy = np.abs(fft.ifft2(fft.fft2(planes)[:, None] * _gabor_filters()))
    return cells(energy, 4).mean(axis=-1).ravel()


def _correlogram(rgb: Pixels) -> Floats:
    """For each of 44 colours, the share of nearby pairs of pixels that both have it."""
    colours = _quantize(rgb)
    pairs = [
        (plane[step:], plane[:-step]) for plane in (colours, colours.T) for step in (1, 3, 5, 7)
    ]
    shared = np.concatenate([one[one == other] for one, other in pairs])
    return np.bincount(shared, minlength=44) / sum(one.size for one, _ in pairs)


def _quantize(rgb: Pixels) -> Integers:
    """8 greys, then 9 hues × 2 saturations × 2 values."""
    hue, saturation, value = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV).transpose(2, 0, 1).astype(int)
    chromatic = 8 + (hue + 10) % 180 // 20 * 4 + (saturation > 150) * 2 + (value > 150)
    return np.where((saturation < 40) | (value < 40), value // 32, chromatic)


def _texture_moments(rgb: Pixels) -> Floats:
    """Two moments of the 7 varying Fourier terms of each pixel's neighbours (Yu et al. 2002)."""
    angles = np.outer(np.arange(1, 5), np.arange(8)) * np.pi / 4
    basis = np.concatenate([np.cos(angles), np.sin(angles[:3])])
    magnitudes = np.abs(basis @ neighbours(grey(rgb) / 255).reshape(8, -1))
    return np.concatenate([magnitudes.mean(axis=1), magnitudes.std(axis=1)])


@cache
def _gabor_filters() -> Floats:
    """(20, side, side) in the frequency domain: 8, 8 and 4 directions, from fine to coarse."""
    frequencies = fft.fftfreq(GIST_SIDE)
    plane = frequencies[None, :] + 1j * frequencies[:, None]
    filters = []
    for scale, directions in enumerate((8, 8, 4)):
        radial = (np.abs(plane) / (0.3 / 1.85**scale) - 1) ** 2
        for direction in range(directions):
            turn = np.angle(plane * np.exp(-1j * np.pi * direction / directions))
            filters.append(np.exp(-3.5 * radial - np.pi / 32 * (directions * turn) ** 2))
    return np.array(filters, np.float32)
