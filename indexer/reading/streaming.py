"""Reduces pictures with libvips, which holds only a few rows of a PNG or TIFF file at a time."""

import logging
import os
from typing import IO, Any

import pyvips
from PIL import Image

from indexer.reading.headers import check_size

# Its cache would keep decoded photos in memory, and its warnings name no file.
pyvips.cache_set_max(0)
logging.getLogger("pyvips").setLevel(logging.ERROR)
# Each of its threads would hold rows of its own. Photos are decoded side by side instead.
pyvips.concurrency_set(1)

_MODES = {1: "L", 3: "RGB", 4: "CMYK"}


def reduce_file(file: IO[bytes], format: str, factor: int) -> Image.Image:
    # By descriptor, since libvips reads options from brackets in a file's name.
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    source = pyvips.Source.new_from_descriptor(file.fileno())
    options: dict[str, Any] = {"access": "sequential"}
    if format == "webp":
        options["scale"], factor = 1 / factor, 1
    elif format in ("png", "tiff"):
        # Its own limits refuse large metadata and strips, which editors do write.
        options |= {"unlimited": True, "fail_on": "truncated"}
    image = getattr(pyvips.Image, f"{format}load_source")(source, **options)
    check_size(image.width, image.height)
    # A profile describes whole numbers. Floating point and Lab are converted without one.
    profiled = image.get_typeof("icc-profile-data") and image.format in ("uchar", "ushort")
    return _reduce(image, factor, image.get("icc-profile-data") if profiled else None)


def reduce_heic(heic: Any, factor: int) -> Image.Image:
    """Reads the decoder's own buffer, which Pillow would copy."""
    data = heic.data
    image = pyvips.Image.new_from_memory(data, *heic.size, len(heic.mode), "uchar")
    image = image.copy(interpretation="srgb" if image.bands > 2 else "b-w")
    return _reduce(image, factor, heic.info.get("icc_profile"))


def _reduce(image: pyvips.Image, factor: int, profile: bytes | None) -> Image.Image:
    if image.interpretation == "cmyk":
        image = image[:4].cast("uchar", shift=True)
    else:
        grey = image.bands < 3
        image = image.colourspace("b-w" if grey else "srgb").cast("uchar")
        colours = 1 if grey else 3
        if image.bands > colours:
            image = image[: colours + 1].flatten(background=255)
    if factor > 1:
        image = image.shrink(factor, factor)
    size = image.width, image.height
    reduced = Image.frombytes(_MODES[image.bands], size, image.write_to_memory())
    reduced.info["icc_profile"] = profile
    return reduced
