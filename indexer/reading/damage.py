"""Files that end too early, as after a copy or a download that broke off."""

import io
import struct
from collections.abc import Callable
from typing import IO

from indexer.reading import exif, heif, jxl, png, tiff, webp
from indexer.reading.gif import Gif
from indexer.reading.headers import Header
from indexer.reading.jpeg import END_MARKER, Jpeg, lacks_only_its_marker

CUT_SHORT = "it is cut short"

# Their decoders show what is there. The others refuse the file.
_FORGIVING = ("jpeg", "gif", "tiff", "heic")


def find_damage(file: IO[bytes], header: Header) -> str | None:
    """What is wrong with a photo that can be shown all the same."""
    if header.format not in _FORGIVING or not ends_early(file, header.format):
        return None
    return None if header.format == "jpeg" and lacks_only_its_marker(file) else CUT_SHORT


def ends_early(file: IO[bytes], format: str) -> bool:
    try:
        return _ENDS_EARLY[format](file)
    except exif.DAMAGE:
        # Its header is at fault: by its end, if the reader got that far.
        return file.tell() >= file.seek(0, io.SEEK_END)


def _jpeg(file: IO[bytes]) -> bool:
    file.seek(-2, io.SEEK_END)
    if file.read() == END_MARKER:
        return False
    file.seek(0)
    return not Jpeg(file).has_end_marker()


def _bmp(file: IO[bytes]) -> bool:
    file.seek(0)
    return struct.unpack("<2xI", file.read(6))[0] > file.seek(0, io.SEEK_END)


_ENDS_EARLY: dict[str, Callable[[IO[bytes]], bool]] = {
    "jpeg": _jpeg,
    "jxl": jxl.is_cut_short,
    "png": png.is_cut_short,
    "gif": lambda file: Gif(file).is_cut_short,
    "tiff": tiff.is_cut_short,
    "raw": lambda _: False,
    "heic": heif.is_cut_short,
    "avif": heif.is_cut_short,
    "webp": webp.is_cut_short,
    "bmp": _bmp,
}
