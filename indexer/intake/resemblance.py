"""Whether one picture was made from another, judged by their pixels."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageFilter

from tagger.arrays import Floats

# Outlines are compared at this many pixels along the longer side, and details at this many.
_OUTLINE, _DETAIL = 48, 192
# The sizes that a crop may have, beside the whole. The smallest keeps a fifth of the area.
_CROPS = np.geomspace(1, 0.45, 17)
# In levels of 255, averaged over a block. Saving a JPEG again stays below it.
_NEW_DETAIL, _BLOCK = 16, 3
# The least match of outlines, or else of layout, for an edit. Unrelated photos hardly reach them.
_ALIKE, _ALIKE_IF_RELATED = (0.75, 0.93), (0.5, 0.75)


def is_made_from(old: Image.Image, new: Image.Image, *, related: bool) -> bool:
    """`related` if there is good evidence already, such as the same capture time."""
    outlines, layout = _ALIKE_IF_RELATED if related else _ALIKE
    return layout_match(old, new) >= layout or outline_match(old, new) >= outlines


def outline_match(old: Image.Image, new: Image.Image) -> float:
    """The best correlation of their outlines, if either may be turned, mirrored or cropped."""
    old, new = (_reduced(each.convert("L"), 4 * _OUTLINE) for each in (old, new))
    turned = max(_correlation(_outline(old), _outline(each, old)) for each in _turns(new))
    return max(turned, _as_crop(old, new), _as_crop(new, old))


def shows_nothing_new(old: Image.Image, new: Image.Image) -> bool:
    """Whether `new` is `old` in every detail, though perhaps turned, resized or in other tones."""
    # Resampling twice leaves traces, unless the size is well below that of either picture.
    side = min(_DETAIL, max(old.size) // 2, max(new.size) // 2)
    before, new = _reduced(old, side), _reduced(new, 4 * _DETAIL)
    colours = np.asarray(before).reshape(-1, 3) / 255
    tones = np.polynomial.chebyshev.chebvander(2 * colours - 1, 5).reshape(len(colours), -1)
    fit = np.linalg.pinv(tones)
    for turned in _turns(new):
        after = np.asarray(turned.resize(before.size)).reshape(-1, 3)
        unexplained = np.abs(after - tones @ (fit @ after)).max(1).reshape(before.height, -1)
        if np.asarray(Image.fromarray(np.float32(unexplained)).reduce(_BLOCK)).max() < _NEW_DETAIL:
            return True
    return False


def layout_match(old: Image.Image, new: Image.Image) -> float:
    """The correlation of their colours, on a grid so coarse that retouching leaves it alone."""
    before, after = (np.asarray(each.resize((6, 6)), np.float32) for each in (old, new))
    # Light above and dark below is what most photos have.
    before, after = (each - each.mean(1, keepdims=True) for each in (before, after))
    return _correlation(before, after)


def _as_crop(whole: Image.Image, part: Image.Image) -> float:
    around = _outline(whole)
    fit = min(around.shape[1] / part.width, around.shape[0] / part.height)
    sizes = {(int(part.width * fit * crop), int(part.height * fit * crop)) for crop in _CROPS}
    # A small patch is found in any picture.
    usable = [size for size in sizes if size[0] * size[1] >= around.size / 5]
    return max((_correlation(around, _edges(part.resize(size))) for size in usable), default=0)


def _correlation(around: Floats, part: Floats) -> float:
    """At the place in `around` where `part` fits best."""
    windows = sliding_window_view(around, part.shape).reshape(-1, part.size)
    lengths = np.linalg.norm(windows, axis=1) * np.linalg.norm(part)
    return float((windows @ part.ravel() / (lengths + 1)).max())


def _outline(image: Image.Image, like: Image.Image | None = None) -> Floats:
    return _edges(image.resize(_size(like or image, _OUTLINE)))


def _edges(image: Image.Image) -> Floats:
    """Without the broad light and dark, which unrelated photos have in common."""
    fine, broad = (
        np.asarray(image.filter(ImageFilter.GaussianBlur(radius)), np.float32)
        for radius in (0.6, 3)
    )
    # One strong edge, such as a horizon, must not decide alone.
    return np.tanh((fine - broad) / 8)


def _turns(image: Image.Image) -> Iterator[Image.Image]:
    yield image
    yield from map(image.transpose, Image.Transpose)


def _reduced(image: Image.Image, side: int) -> Image.Image:
    return image.resize(_size(image, min(side, max(image.size))))


def _size(image: Image.Image, side: int) -> tuple[int, int]:
    width, height = (max(round(side * length / max(image.size)), 1) for length in image.size)
    return width, height
