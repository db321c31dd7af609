"""Opens a photo of any format as far as its size and metadata, without decoding it."""

import os
import stat
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from PIL import AvifImagePlugin, BmpImagePlugin, Image, WebPImagePlugin
from PIL.ExifTags import Base

from indexer.reading import exif, png, raw
from indexer.reading.formats import SIGNATURE_LENGTH, format_of
from indexer.reading.jpeg import Jpeg
from indexer.reading.records import UnreadableFile
from indexer.reading.xmp import MAX_XMP_BYTES

MAX_PIXELS = 300_000_000
MAX_SIDE = 500_000


@dataclass
class Header:
    format: str
    width: int  # as stored
    height: int
    orientation: int = 1  # what is left to do after decoding, numbered as in EXIF
    tags: exif.Tags = field(default_factory=dict)
    xmp: list[bytes] = field(default_factory=list)
    iptc: bytes = b""
    taken: datetime | None = None  # where a format has its own place for it
    faults: list[str] = field(default_factory=list)
    # What the format's library opened, to go on decoding with.
    opened: Any = None

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.orientation > 4 else (self.width, self.height)

    def take_exif(self, block: bytes | None) -> None:
        try:
            self.take_tags(exif.read_block(block or b""))
        except exif.DAMAGE:
            self.faults.append("its EXIF block is damaged")

    def take_tags(self, tags: exif.Tags) -> None:
        self.tags = tags
        if (orientation := tags.get(Base.Orientation, 1)) in range(1, 9):
            self.orientation = int(orientation)
        if packet := tags.get(Base.XMLPacket):
            self.xmp.append(packet)
        self.iptc = self.iptc or tags.get(Base.IPTCNAA) or tags.get(Base.ImageResources, b"")


@contextmanager
def open_photo(path: Path) -> Iterator[tuple[IO[bytes], Header]]:
    """Whatever fails, here or in the `with` block, becomes an UnreadableFile."""
    format = None
    try:
        # Opening a pipe would wait for ever.
        if not stat.S_ISREG(path.stat().st_mode):
            raise UnreadableFile("not a regular file")
        with path.open("rb") as file:
            start = file.read(SIGNATURE_LENGTH)
            if (format := format_of(start)) is None:
                raise UnreadableFile(_what_else(start))
            file.seek(0)
            header = _READERS[format](file)
            check_size(header.width, header.height)
            yield file, header
    except UnreadableFile:
        raise
    except MemoryError as error:
        raise UnreadableFile("there is not enough memory to read it") from error
    # Decoders raise errors of every type on damaged files.
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise UnreadableFile(os.strerror(error.errno)) from error
        detail = "it is cut short" if isinstance(error, struct.error) else str(error)
        cause = f"a damaged {format.upper()} file" if format else "cannot be opened"
        raise UnreadableFile(f"{cause}: {' '.join(detail.split())[:200]}") from error


def check_size(width: int, height: int) -> None:
    if min(width, height) < 1:
        raise ValueError("it has no pixels")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise UnreadableFile(
            f"too large at {width:,} × {height:,} pixels: the limit is "
            f"{MAX_PIXELS // 10**6} megapixels, and {MAX_SIDE:,} pixels a side"
        )


def _what_else(start: bytes) -> str:
    if not start:
        return "the file is empty"
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return "a web page, not a photo"
    if start[4:8] in (b"ftyp", b"moov"):
        return "a video, not a photo"
    return "not a JPEG, PNG, WebP, AVIF, HEIC, TIFF, GIF, BMP or RAW file"


def _jpeg(file: IO[bytes]) -> Header:
    image = Jpeg(file)
    header = Header("jpeg", *image.size, opened=image)
    header.xmp, header.iptc = image.xmp_packets(), image.iptc_block()
    header.take_exif(image.exif_block())
    return header


def _png(file: IO[bytes]) -> Header:
    header = Header("png", *png.size(file))
    try:
        for kind, block in png.blocks(file):
            if kind == "exif":
                header.take_exif(block)
            elif kind == "xmp":
                header.xmp.append(block)
            else:
                header.iptc = block
    except ValueError as error:
        header.faults.append(f"its metadata could not be read: {error}")
    return header


def _gif(file: IO[bytes]) -> Header:
    data = file.read(MAX_XMP_BYTES)
    header = Header("gif", *struct.unpack_from("<HH", data, 6))
    if packet := data.partition(b"\x21\xff\x0bXMP DataXMP")[2]:
        header.xmp.append(packet.partition(b"\x01\xff\xfe")[0])
    return header


def _tiff(file: IO[bytes]) -> Header:
    tags = exif.read_tags(file)
    if raw.is_raw(tags):
        return _raw(file)
    header = Header("tiff", int(tags.get(Base.ImageWidth, 0)), int(tags.get(Base.ImageLength, 0)))
    header.take_tags(tags)
    return header


def _raw(file: IO[bytes]) -> Header:
    width, height, orientation, taken = raw.measure(file)
    header = Header("raw", width, height, taken=taken)
    file.seek(0)
    if file.read(4) in (b"II*\0", b"MM\0*"):
        header.take_tags(exif.read_tags(file))
    header.orientation = orientation
    return header


def _heic(file: IO[bytes]) -> Header:
    import pillow_heif

    header = _from_info("heic", pillow_heif.open_heif(file))
    # The decoder turns it as the container says. EXIF only repeats that.
    header.orientation = 1
    return header


def _from_info(format: str, image: Image.Image | Any) -> Header:
    header = Header(format, image.size[0], image.size[1], opened=image)
    if packet := image.info.get("xmp"):
        header.xmp.append(packet)
    header.take_exif(image.info.get("exif"))
    return header


# Pillow's classes are called directly, since Image.open has a lower limit for the whole process.
_READERS: dict[str, Callable[[IO[bytes]], Header]] = {
    "jpeg": _jpeg,
    "png": _png,
    "gif": _gif,
    "tiff": _tiff,
    "raw": _raw,
    "heic": _heic,
    "avif": lambda file: _from_info("avif", AvifImagePlugin.AvifImageFile(file)),
    "webp": lambda file: _from_info("webp", WebPImagePlugin.WebPImageFile(file)),
    "bmp": lambda file: _from_info("bmp", BmpImagePlugin.BmpImageFile(file)),
}
