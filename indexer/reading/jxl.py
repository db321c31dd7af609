"""JPEG XL. Its library tells nothing of a file until it has decoded all of it."""

import io
from collections.abc import Iterator
from typing import IO, NamedTuple

import brotli
import numpy as np
from PIL import Image

from indexer.reading import heif
from indexer.reading.jpeg import Jpeg
from indexer.reading.xmp import MAX_XMP_BYTES

# Measured, on the kinds that need most: of 16 bits, and lossless or progressive.
_PIXEL_BYTES, _PIXEL_BYTES_WITH_ALPHA = 18, 48

_BARE = b"\xff\x0a"
_SIZE_BITS = (9, 13, 18, 30)
_RATIOS = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


class Measures(NamedTuple):
    width: int  # as stored
    height: int
    orientation: int
    decoding_bytes: int


def measure(file: IO[bytes]) -> Measures:
    """From the first bits of the codestream, as ISO/IEC 18181-1 lays them out."""
    bits = int.from_bytes(_start_of_codestream(file)[2:], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def length() -> int:
        return 8 * (take(5) + 1) if is_small else take(_SIZE_BITS[take(2)]) + 1

    is_small = take(1)
    height, ratio = length(), _RATIOS[take(3)]
    width = height * ratio[0] // ratio[1] if ratio else length()
    orientation, is_plain = 1, True
    if not take(1):  # all else has its default
        if take(1):
            # An intrinsic size, a preview or an animation would stand before the channels.
            orientation, is_plain = take(3) + 1, not take(3)
        is_float = take(1)
        take(6 * (take(2) == 3) + 4 * is_float + 1)  # the depth
        is_plain = is_plain and not take(2)  # no further channel
    needed = width * height * (_PIXEL_BYTES if is_plain else _PIXEL_BYTES_WITH_ALPHA)
    return Measures(width, height, orientation, needed)


def metadata(file: IO[bytes]) -> dict[bytes, bytes]:
    """Its b"Exif" and b"xml " boxes. Raises ValueError if one is damaged."""
    found = {}
    for name, length in _boxes(file):
        is_packed = name == b"brob"
        kind = file.read(4) if is_packed else name
        if kind in (b"Exif", b"xml ") and kind not in found:
            data = file.read(min(length - 4 * is_packed, MAX_XMP_BYTES + 1))
            found[kind] = _unpack(data) if is_packed else data
    # It begins with the offset of its tags, which some writers leave out.
    if (block := found.get(b"Exif")) and not block.startswith((b"II", b"MM")):
        found[b"Exif"] = block[4 + int.from_bytes(block[:4]) :]
    return found


def is_cut_short(file: IO[bytes]) -> bool:
    """A bare codestream does not say how long it is."""
    end = file.seek(0, io.SEEK_END)
    return any(file.tell() + length > end for _, length in _boxes(file))


def decode(file: IO[bytes]) -> tuple[Image.Image, bool]:
    """The picture, and whether it is upright already. One that was made from a JPEG is not."""
    from pillow_jxl import Decoder

    file.seek(0)
    # Photos are decoded side by side instead.
    is_jpeg, info, data, profile, *_ = Decoder(num_threads=0)(file.read())
    if is_jpeg:
        return Jpeg(io.BytesIO(data)), False
    if info.mode in ("RGB", "RGBA"):
        image = Image.frombytes(info.mode, (info.width, info.height), data)
    else:
        image = _grey(data, info.width, info.height, info.has_alpha_channel)
    image.info["icc_profile"] = profile
    return image, True


def _grey(data: bytes, width: int, height: int, has_alpha: bool) -> Image.Image:
    """Unlike colours, it comes in the depth that it was saved with."""
    sample_bytes = len(data) // (width * height * (1 + has_alpha))
    kind, white = {1: (np.uint8, 255), 2: (np.uint16, 65535), 4: (np.float32, 1)}[sample_bytes]
    samples = np.frombuffer(data, kind) * np.float32(255 / white)
    levels = samples.clip(0, 255, out=samples).astype(np.uint8)
    return Image.frombytes("LA" if has_alpha else "L", (width, height), levels.tobytes())


def _start_of_codestream(file: IO[bytes]) -> bytes:
    file.seek(0)
    if (start := file.read(16)).startswith(_BARE):
        return start
    start = b""
    for name, length in _boxes(file):
        # It may come in parts, each of which begins with its number.
        if name in (b"jxlc", b"jxlp") and len(start) < 16:
            start += file.read(min(length, 20))[4 * (name == b"jxlp") :]
    if not start.startswith(_BARE):
        raise ValueError("it has no codestream")
    return start


def _boxes(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    file.seek(0)
    return iter(()) if file.read(2) == _BARE else heif.boxes(file)


def _unpack(data: bytes) -> bytes:
    try:
        return brotli.Decompressor().process(data, output_buffer_limit=MAX_XMP_BYTES + 1)
    except brotli.error as error:
        raise ValueError("a compressed block is damaged") from error
