"""The tags of a TIFF file or an EXIF block, which have the same layout."""

import io
import struct
import warnings
from typing import IO, Any, cast

from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2

# Cameras get maker notes and tag counts wrong all the time, and nobody can act on that.
warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")

Tags = dict[int, Any]

MAX_METADATA_BYTES = 128 * 2**20

_WANTED = (
    *(Base.ImageWidth, Base.ImageLength, Base.Orientation),
    *(Base.DateTimeOriginal, Base.DateTimeDigitized),
    *(Base.NewSubfileType, Base.SubIFDs, Base.PhotometricInterpretation, Base.DNGVersion),
)
LAYOUT = (
    *(Base.BitsPerSample, Base.SamplesPerPixel, Base.PlanarConfiguration, Base.Compression),
    *(Base.RowsPerStrip, Base.StripOffsets, Base.StripByteCounts),
    *(Base.TileWidth, Base.TileLength, Base.TileOffsets, Base.TileByteCounts),
)
# Writers disagree on the types of these, so their bytes are taken as they lie.
_BLOCKS = (Base.XPKeywords, Base.XMLPacket, Base.IPTCNAA, Base.ImageResources)
DAMAGE = (OSError, SyntaxError, ValueError, TypeError, OverflowError, struct.error)


def read_tags(file: IO[bytes], more: tuple[Base, ...] = ()) -> Tags:
    """The tags that Tagrank uses, from the first directory and the EXIF directory."""
    file.seek(0)
    start = file.read(16)
    # Pillow knows BigTIFF only by its little-endian signature.
    signature = b"II+\0" + start[4:] if b"+" in start[2:4] else start[:8]
    directory = ImageFileDirectory_v2(signature, prefix=start[:2])
    tags: Tags = {}
    offset: object = directory.next
    for _ in range(2):
        if not isinstance(offset, int):
            break
        file.seek(offset)
        directory.load(cast(IO[bytes], _Metered(file)))
        # Each number would become an object, many times its size in the file.
        stored = directory._tagdata
        wanted = [tag for tag in _WANTED + more if 0 < len(stored.get(tag, b"")) < 2**22]
        found: Tags = {tag: directory[tag] for tag in wanted}
        found |= {tag: stored[tag] for tag in _BLOCKS if tag in stored}
        tags = found | tags
        offset = directory.get(IFD.Exif)
    return tags


def read_block(block: bytes) -> Tags:
    return read_tags(io.BytesIO(block.removeprefix(b"Exif\0\0"))) if block else {}


def windows_keywords(tags: Tags) -> list[str]:
    text = tags.get(Base.XPKeywords, b"")[: 2**16].decode("utf-16-le", "ignore")
    return text.partition("\0")[0].split(";")


class _Metered:
    """Ends early, so that many tags that point to the same bytes cannot fill the memory."""

    def __init__(self, file: IO[bytes]) -> None:
        at = file.tell()
        self._file, self._left = file, min(2 * file.seek(0, io.SEEK_END), MAX_METADATA_BYTES)
        file.seek(at)
        self.seek, self.tell = file.seek, file.tell

    def read(self, size: int) -> bytes:
        data = self._file.read(min(size, self._left))
        self._left -= len(data)
        return data
