"""A WebP file's chunks. Pillow would refuse a large picture before it told its size."""

import io
import struct
from collections.abc import Iterator
from typing import IO

from indexer.reading.xmp import MAX_XMP_BYTES

_MOST_CHUNKS = 100_000


def size(file: IO[bytes]) -> tuple[int, int]:
    file.seek(12)
    name, start = struct.unpack("4s4x10s", file.read(18))
    if name == b"VP8X":
        return int.from_bytes(start[4:7], "little") + 1, int.from_bytes(start[7:], "little") + 1
    if name == b"VP8L":
        bits = int.from_bytes(start[1:5], "little")
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    if name != b"VP8 ":
        raise ValueError("it has no header")
    width, height = struct.unpack("<HH", start[6:])
    return width & 0x3FFF, height & 0x3FFF


def metadata(file: IO[bytes]) -> dict[bytes, bytes]:
    return {
        name: file.read(min(length, MAX_XMP_BYTES + 1))
        for name, length in _chunks(file)
        if name in (b"EXIF", b"XMP ")
    }


def pixel_bytes(file: IO[bytes]) -> int:
    """What the decoder holds for each pixel. Only lossy, opaque pictures are reduced on the way."""
    names = {name for name, _ in _chunks(file)}
    return 5 if names & {b"ALPH", b"ANMF"} else 4 if b"VP8L" in names else 0


def is_cut_short(file: IO[bytes]) -> bool:
    return _end(file) > file.seek(0, io.SEEK_END)


def _end(file: IO[bytes]) -> int:
    file.seek(4)
    return 8 + int.from_bytes(file.read(4), "little")


def _chunks(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Each one's name and length, with the file at its data."""
    at, end = 12, _end(file)
    for _ in range(_MOST_CHUNKS):
        file.seek(at)
        if at >= end or len(head := file.read(8)) < 8:
            return
        length = int.from_bytes(head[4:], "little")
        yield head[:4], length
        at += 8 + length + length % 2
