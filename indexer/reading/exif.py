"""The tags of a TIFF file or an EXIF block, which have the same layout."""

import copy
import io
import struct
import warnings
from collections.abc import Collection
from typing import IO, Any, cast

from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2
from PIL.TiffTags import BYTE

from indexer.reading import details
from indexer.reading.records import Details

# Cameras get maker notes and tag counts wrong all the time, and nobody can act on that.
warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")

Tags = dict[int, Any]

MAX_METADATA_BYTES = 128 * 2**20

_WANTED = (
    *(Base.ImageWidth, Base.ImageLength, Base.Orientation, Base.Rating),
    *(Base.DateTimeOriginal, Base.DateTimeDigitized, IFD.Exif, IFD.GPSInfo),
    *(Base.NewSubfileType, Base.SubIFDs, Base.PhotometricInterpretation, Base.DNGVersion),
)
LAYOUT = (
    *(Base.BitsPerSample, Base.SamplesPerPixel, Base.PlanarConfiguration, Base.Compression),
    *(Base.RowsPerStrip, Base.StripOffsets, Base.StripByteCounts),
    *(Base.TileWidth, Base.TileLength, Base.TileOffsets, Base.TileByteCounts),
)
_POSITION = (GPS.GPSLatitudeRef, GPS.GPSLatitude, GPS.GPSLongitudeRef, GPS.GPSLongitude)
# Writers disagree on the types and encodings of these, so their bytes are taken as they lie.
_BLOCKS = {
    *(Base.XMLPacket, Base.IPTCNAA, Base.ImageResources),
    *(Base.XPKeywords, Base.XPTitle, Base.XPSubject, Base.XPComment),
    *(Base.Make, Base.Model, Base.ImageDescription, Base.UserComment),
}
# Each number becomes an object, many times its size in the file.
_MOST_BYTES_OF_NUMBERS = 2**22
_MOST_BYTES_OF_TEXT = 2**16
DAMAGE = (OSError, SyntaxError, ValueError, TypeError, OverflowError, struct.error)


def read_tags(file: IO[bytes], more: tuple[Base, ...] = ()) -> Tags:
    """The tags that Tagrank uses. Those of the GPS directory are a dictionary of their own."""
    tags = _read_directory(file, None, _WANTED + more)
    if isinstance(offset := tags.get(IFD.Exif), int):
        tags = _read_directory(file, offset, _WANTED) | tags
    if isinstance(offset := tags.pop(IFD.GPSInfo, None), int):
        tags[IFD.GPSInfo] = _read_directory(file, offset, _POSITION)
    return tags


def read_block(block: bytes) -> Tags:
    return read_tags(io.BytesIO(block.removeprefix(b"Exif\0\0"))) if block else {}


def read_gps_block(block: bytes) -> Tags:
    """One whose first directory is the GPS directory."""
    return {IFD.GPSInfo: _read_directory(io.BytesIO(block), None, _POSITION)} if block else {}


def windows_keywords(tags: Tags) -> list[str]:
    return _windows_text(tags, Base.XPKeywords).split(";")


def read_details(tags: Tags) -> Details:
    make, model = (_text(tags.get(tag, b"")) for tag in (Base.Make, Base.Model))
    captions = [_text(tags.get(Base.ImageDescription, b"")), _comment(tags)]
    captions += [_windows_text(tags, tag) for tag in (Base.XPSubject, Base.XPComment)]
    gps = tags.get(IFD.GPSInfo, {})
    return Details(
        titles=(_windows_text(tags, Base.XPTitle),),
        captions=tuple(captions),
        position=details.position(
            details.degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef)),
            details.degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef)),
        ),
        rating=details.stars(tags.get(Base.Rating)),
        camera=details.camera(make, model),
    )


def _read_directory(file: IO[bytes], offset: int | None, wanted: Collection[int]) -> Tags:
    file.seek(0)
    start = file.read(16)
    # Pillow knows BigTIFF only by its little-endian signature, and no camera's own signature.
    signature = b"II+\0" + start[4:] if b"+" in start[2:4] else b"II*\0" + start[4:8]
    directory = ImageFileDirectory_v2(signature, prefix=start[:2])
    file.seek(directory.next if offset is None else offset)
    directory.load(cast(IO[bytes], metered := _Metered(file)))
    present = directory.tagtype.keys() & {*wanted, *_BLOCKS}
    # Pillow decodes a tag when it is first asked for, by the type that it then has.
    directory.tagtype.update(dict.fromkeys(present & _BLOCKS, BYTE))
    if metered.longest >= _MOST_BYTES_OF_NUMBERS:
        stored = copy.deepcopy(directory)
        stored.tagtype.update(dict.fromkeys(present, BYTE))
        present -= {tag for tag in present - _BLOCKS if len(stored[tag]) >= _MOST_BYTES_OF_NUMBERS}
    return {tag: directory[tag] for tag in present}


def _text(data: bytes) -> str:
    return details.decode(data[:_MOST_BYTES_OF_TEXT].partition(b"\0")[0])


def _windows_text(tags: Tags, tag: Base) -> str:
    return tags.get(tag, b"")[:_MOST_BYTES_OF_TEXT].decode("utf-16-le", "ignore").partition("\0")[0]


def _comment(tags: Tags) -> str:
    """It starts with the name of its encoding. Phones keep binary notes there too."""
    data = tags.get(Base.UserComment, b"")[:_MOST_BYTES_OF_TEXT]
    encoding, data = data[:8].rstrip(b"\0 "), data[8:]
    if encoding == b"UNICODE":
        # Writers disagree on the order of bytes. The high ones are those that vary less.
        order = "be" if len(set(data[::2])) < len(set(data[1::2])) else "le"
        return data.decode(f"utf-16-{order}", "ignore").partition("\0")[0]
    text = _text(data) if encoding in (b"ASCII", b"") else ""
    return text if "".join(text.split()).isprintable() else ""


class _Metered:
    """Ends early, so that many tags that point to the same bytes cannot fill the memory."""

    def __init__(self, file: IO[bytes]) -> None:
        at = file.tell()
        self._file, self._left = file, min(2 * file.seek(0, io.SEEK_END), MAX_METADATA_BYTES)
        file.seek(at)
        self.seek, self.tell, self.longest = file.seek, file.tell, 0

    def read(self, size: int) -> bytes:
        data = self._file.read(min(size, self._left))
        self._left, self.longest = self._left - len(data), max(self.longest, len(data))
        return data
