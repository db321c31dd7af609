"""Decoding a photo at reduced size."""

import io
import math
from functools import lru_cache
from pathlib import Path
from typing import IO

from PIL import Image, ImageCms

from indexer.reading import hdr, jxl, raw
from indexer.reading.headers import Header, check_size
from indexer.reading.opening import open_photo

# A panorama is reduced to the area of this many squares, even if it gets narrower than asked.
_MOST_SQUARES = 32
_MOST_AREA = 16_000_000
# For each pixel of the result: it is converted and turned, and JPEG is decoded somewhat larger.
_RESULT_BYTES = 16

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def load_pixels(path: Path, side: int) -> Image.Image:
    """The photo upright, in sRGB, on white, and without metadata.

    Its shorter side is from `side` to twice that, unless the photo is smaller or a long strip.
    """

    def needs(header: Header) -> int:
        area = header.width * header.height // reduction(header.width, header.height, side) ** 2
        return header.decoding_bytes + area * _RESULT_BYTES

    with open_photo(path, needs) as (file, header):
        image = _decode(file, header, side)
        header.opened = None
        image = _in_srgb(image, header.colour_codes)
        if header.orientation in _UPRIGHT:
            image = image.transpose(_UPRIGHT[header.orientation])
        image.info = {}
        return image


def reduction(width: int, height: int, side: int) -> int:
    """The whole factor by which to reduce a picture of this size."""
    for_area = math.ceil(math.sqrt(width * height / min(_MOST_SQUARES * side**2, _MOST_AREA)))
    shorter = min(width, height)
    return min(max(shorter // side, for_area), shorter)


def _decode(file: IO[bytes], header: Header, side: int) -> Image.Image:
    if header.format in ("jpeg", "avif", "bmp"):
        return _reduce(header.opened, side)
    if header.format == "raw":
        return _reduce(raw.preview(file), side)
    if header.format == "jxl":
        image, is_upright = jxl.decode(file)
        header.orientation = 1 if is_upright else header.orientation
        return _reduce(image, side)
    # libvips takes a while to load, and many libraries hold only JPEG files.
    from indexer.reading import streaming

    factor = reduction(header.width, header.height, side)
    if header.format == "heic":
        return streaming.reduce_heic(header.opened, factor)
    return streaming.reduce_file(file, header.format, factor)


def _reduce(image: Image.Image, side: int) -> Image.Image:
    check_size(*image.size)
    factor = reduction(*image.size, side)
    image.draft(None, (image.width // factor, image.height // factor))
    if image.mode not in ("L", "RGB", "RGBA", "CMYK"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    reduced = image.reduce(reduction(*image.size, side))
    if reduced.mode != "RGBA":
        return reduced
    white = Image.new("RGB", reduced.size, "white")
    white.paste(reduced, mask=reduced)
    white.info = reduced.info
    return white


def _in_srgb(image: Image.Image, codes: tuple[int, int] | None) -> Image.Image:
    profile = image.info.get("icc_profile")
    for colours in (codes and hdr.Colours(*codes), profile and hdr.colours_of_profile(profile)):
        if colours and (colours.is_hdr or (colours.is_wide and not profile)):
            return hdr.to_srgb(image, colours)
    if profile and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where there is nothing to do, or the profile is damaged or meant for other pixels."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if (source.profile.profile_description or "").startswith("sRGB IEC61966"):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
