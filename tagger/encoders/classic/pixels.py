"""Small steps that the features share."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tagger.arrays import Floats

Pixels = NDArray[np.uint8]


def square(rgb: Pixels, side: int) -> Pixels:
    """Texture depends on scale, so every photo is brought to one size first."""
    return np.asarray(cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA), np.uint8)


def grey(rgb: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)


def cells(planes: NDArray[Any], grid: int) -> NDArray[Any]:
    """Cuts (..., side, side) into (..., grid², pixels of a cell), row by row."""
    *others, side, _ = planes.shape
    blocks = planes.reshape(*others, grid, side // grid, grid, side // grid).swapaxes(-3, -2)
    return blocks.reshape(*others, grid**2, -1)


def neighbours(plane: Floats) -> Floats:
    """(8, height − 2, width − 2): each inner pixel's neighbours, clockwise from the top left."""
    height, width = plane.shape
    ring = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]
    return np.stack([plane[y : y + height - 2, x : x + width - 2] for y, x in ring])
