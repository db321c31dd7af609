"""A PNG file's metadata. Pillow would decode all pixels to reach the chunks behind them."""

import struct
import zlib
from collections.abc import Iterator
from itertools import takewhile
from typing import IO

from indexer.reading import memory
from indexer.reading.xmp import MAX_XMP_BYTES

_MOST_CHUNKS = 1_000_000
# By colour type. A palette is expanded.
_SAMPLES = {0: 1, 2: 3, 3: 3, 4: 2, 6: 4}
# ImageMagick and exiv2 keep a block as hexadecimal text under one of the "Raw profile" names.
_KINDS = {
    b"XML:com.adobe.xmp": "xmp",
    b"Raw profile type xmp": "xmp",
    b"Raw profile type exif": "exif",
    b"Raw profile type APP1": "exif",
    b"Raw profile type iptc": "iptc",
    b"Raw profile type 8bim": "iptc",
}


def size(file: IO[bytes]) -> tuple[int, int]:
    file.seek(12)
    name, width, height = struct.unpack(">4sII", file.read(12))
    if name != b"IHDR":
        raise ValueError("it has no header")
    return width, height


def decoding_bytes(file: IO[bytes]) -> int:
    width, height = size(file)
    depth, colours, interlaced = struct.unpack("BB2xB", file.read(5))
    before_pixels = takewhile(lambda chunk: chunk[0] != b"IDAT", _chunks(file))
    samples = _SAMPLES.get(colours, 4) + any(name == b"tRNS" for name, _ in before_pixels)
    pixel_bytes = samples * (2 if depth > 8 else 1)
    whole = width * height * pixel_bytes if interlaced else 0
    return whole + memory.for_streaming(width, height, pixel_bytes)


def colour_codes(file: IO[bytes]) -> tuple[int, int] | None:
    """Its primaries and its transfer function."""
    for name, _ in takewhile(lambda chunk: chunk[0] != b"IDAT", _chunks(file)):
        if name == b"cICP":
            return struct.unpack("BB", file.read(2))
    return None


def is_cut_short(file: IO[bytes]) -> bool:
    return all(name != b"IEND" for name, _ in _chunks(file))


def blocks(file: IO[bytes]) -> Iterator[tuple[str, bytes]]:
    """The first "exif", "xmp" and "iptc" block."""
    seen = set()
    for name, data in _metadata_chunks(file):
        keyword, _, text = data.partition(b"\0")
        kind = "exif" if name == b"eXIf" else _KINDS.get(keyword)
        if kind is None or kind in seen:
            continue
        block = data if name == b"eXIf" else _unpack(name, text)
        if keyword.startswith(b"Raw profile"):
            block = bytes.fromhex(block.split(None, 2)[-1].decode("ascii"))
        seen.add(kind)
        yield kind, block


def _metadata_chunks(file: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    for name, length in _chunks(file):
        if name in (b"eXIf", b"iTXt", b"tEXt", b"zTXt"):
            yield name, file.read(min(length, MAX_XMP_BYTES + 2**10))


def _chunks(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Each one's name and length, with the file at its data."""
    at = 8
    for _ in range(_MOST_CHUNKS):
        file.seek(at)
        if len(head := file.read(8)) < 8:
            return
        length, name = int.from_bytes(head[:4]), head[4:]
        yield name, length
        if name == b"IEND":
            return
        at += length + 12


def _unpack(name: bytes, text: bytes) -> bytes:
    compressed = name == b"zTXt" or (name == b"iTXt" and text.startswith(b"\1"))
    if name == b"iTXt":
        text = text[2:].split(b"\0", 2)[-1]
    elif name == b"zTXt":
        text = text[1:]
    try:
        return zlib.decompressobj().decompress(text, MAX_XMP_BYTES + 1) if compressed else text
    except zlib.error as error:
        raise ValueError("a compressed text is damaged") from error
