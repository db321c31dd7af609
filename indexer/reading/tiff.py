"""How the pixels of a TIFF file's first picture are laid out."""

import io
import operator
import struct
from typing import IO, Any

from more_itertools import always_iterable
from PIL.ExifTags import Base

from indexer.reading import exif, memory
from indexer.reading.exif import Tags

_UNCOMPRESSED, _IN_PLANES = 1, 2
_PALETTE, _YCBCR = 3, 6
_MOST_TAGS = 4096
# By the type of a tag. The others take one.
_VALUE_BYTES = {3: 2, 8: 2, 4: 4, 9: 4, 11: 4, 13: 4, 5: 8, 10: 8, 12: 8, 16: 8, 17: 8, 18: 8}


def size(tags: Tags) -> tuple[int, int]:
    return int(tags.get(Base.ImageWidth, 0)), int(tags.get(Base.ImageLength, 0))


def is_cut_short(file: IO[bytes]) -> bool:
    """Many writers put the tags behind the pixels, and then those are missing."""
    tags, file_size = exif.read_tags(file, exif.LAYOUT), file.seek(0, io.SEEK_END)
    starts = _all(tags, Base.TileOffsets, Base.StripOffsets)
    return not starts or max(map(operator.add, starts, _lengths(tags)), default=0) > file_size


def decoding_bytes(file: IO[bytes], tags: Tags) -> int:
    width, height = size(tags)
    colours = tags.get(Base.PhotometricInterpretation)
    samples = int(tags.get(Base.SamplesPerPixel, 1)) + 3 * (colours in (_PALETTE, _YCBCR))
    pixel_bytes = samples * -(-max(_all(tags, Base.BitsPerSample), default=1) // 8)
    needed = memory.for_streaming(width, height, pixel_bytes)
    if Base.TileLength in tags:
        across, down = int(tags.get(Base.TileWidth, 1)), int(tags[Base.TileLength])
        needed += (width + across) * min(3 * down, height + down) * pixel_bytes
    elif colours == _YCBCR or tags.get(Base.PlanarConfiguration) == _IN_PLANES:
        # Other strips are read row by row.
        needed += 2 * width * min(int(tags.get(Base.RowsPerStrip, height)), height) * pixel_bytes
    if tags.get(Base.Compression, _UNCOMPRESSED) != _UNCOMPRESSED:
        needed += max(_lengths(tags), default=0)
    return needed + 3 * _tag_bytes(file)


def _tag_bytes(file: IO[bytes]) -> int:
    """The decoder loads every tag, and Photoshop keeps its layers in one."""
    file_size = file.seek(0, io.SEEK_END)
    file.seek(0)
    start = file.read(16)
    order, big = "<" if start[:2] == b"II" else ">", b"+" in start[2:4]
    offset, count, entry = ("8xQ", "Q", "2xHQ8x") if big else ("4xI", "H", "2xHI4x")

    def read(layout: str) -> tuple[int, ...]:
        return struct.unpack(order + layout, file.read(struct.calcsize(order + layout)))

    file.seek(struct.unpack_from(order + offset, start)[0])
    entries = [read(entry) for _ in range(min(read(count)[0], _MOST_TAGS))]
    lengths = [_VALUE_BYTES.get(kind, 1) * values for kind, values in entries]
    return sum(length for length in lengths if length <= file_size)


def _lengths(tags: Tags) -> list[int]:
    return _all(tags, Base.TileByteCounts, Base.StripByteCounts)


def _all(tags: Tags, *names: Base) -> list[Any]:
    return [each for name in names for each in always_iterable(tags.get(name), base_type=None)]
