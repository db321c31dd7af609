"""A photo's size and metadata, in any format, and whether it is within the limits."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, Any

from PIL import AvifImagePlugin, BmpImagePlugin, Image
from PIL.ExifTags import Base

from indexer.reading import exif, gif, heif, jxl, memory, png, raw, tiff, webp
from indexer.reading.jpeg import Jpeg
from indexer.reading.records import UnreadableFile

MAX_PIXELS = 300_000_000
MAX_SIDE = 500_000
# Their decoders hold the whole file.
READ_WHOLE = ("avif", "gif", "heic", "jxl", "raw", "webp")


@dataclass
class Header:
    format: str
    width: int  # as stored
    height: int
    decoding_bytes: int  # the memory that its decoder needs, however small the result
    orientation: int = 1  # what is left to do after decoding, numbered as in EXIF
    tags: exif.Tags = field(default_factory=dict)
    xmp: list[bytes] = field(default_factory=list)
    iptc: bytes = b""
    taken: datetime | None = None  # where a format has its own place for it
    colour_codes: tuple[int, int] | None = None  # its primaries and transfer function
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


def read_header(file: IO[bytes], format: str) -> Header:
    """Raises UnreadableFile if the photo is past a limit."""
    file_size = file.seek(0, io.SEEK_END)
    if format in READ_WHOLE and file_size > memory.BUDGET:
        raise UnreadableFile(f"too large: the limit is {memory.BUDGET // 2**20} MB for this format")
    file.seek(0)
    header = _READERS[format](file)
    check_size(header.width, header.height)
    if header.format in READ_WHOLE:
        header.decoding_bytes += file_size
    if header.decoding_bytes > memory.BUDGET:
        raise UnreadableFile(
            f"too large at {header.width:,} × {header.height:,} pixels: this kind of "
            f"{header.format.upper()} file would need {-(-header.decoding_bytes // 2**20):,} MB of "
            f"memory, and the limit is {memory.BUDGET // 2**20} MB. A plain JPEG copy would get in"
        )
    return header


def check_size(width: int, height: int) -> None:
    if min(width, height) < 1:
        raise ValueError("it has no pixels")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise UnreadableFile(
            f"too large at {width:,} × {height:,} pixels: the limit is "
            f"{MAX_PIXELS // 10**6} megapixels, and {MAX_SIDE:,} pixels a side"
        )


def _jpeg(file: IO[bytes]) -> Header:
    image = Jpeg(file)
    header = Header("jpeg", *image.size, image.decoding_bytes(), opened=image)
    header.xmp, header.iptc = image.xmp_packets(), image.iptc_block()
    header.take_exif(image.exif_block())
    return header


def _jxl(file: IO[bytes]) -> Header:
    width, height, orientation, needed = jxl.measure(file)
    header = Header("jxl", width, height, needed)
    try:
        blocks = jxl.metadata(file)
        header.xmp.append(blocks.get(b"xml ", b""))
        header.take_exif(blocks.get(b"Exif"))
    except ValueError as error:
        header.faults.append(f"its metadata could not be read: {error}")
    # EXIF only repeats it, and may be wrong.
    header.orientation = orientation
    return header


def _png(file: IO[bytes]) -> Header:
    header = Header("png", *png.size(file), png.decoding_bytes(file))
    header.colour_codes = png.colour_codes(file)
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
    image = gif.Gif(file)
    size = image.width, image.height
    needed = image.width * image.height * gif.PIXEL_BYTES + memory.for_streaming(*size, 4)
    return Header("gif", *size, needed, xmp=[image.xmp_packet()])


def _webp(file: IO[bytes]) -> Header:
    (width, height), blocks = webp.size(file), webp.metadata(file)
    header = Header("webp", width, height, width * height * webp.pixel_bytes(file))
    header.xmp.append(blocks.get(b"XMP ", b""))
    header.take_exif(blocks.get(b"EXIF"))
    return header


def _tiff(file: IO[bytes]) -> Header:
    tags = exif.read_tags(file, exif.LAYOUT)
    if raw.is_raw(tags):
        return _raw(file)
    header = Header("tiff", *tiff.size(tags), tiff.decoding_bytes(file, tags))
    header.take_tags(tags)
    return header


def _raw(file: IO[bytes]) -> Header:
    found = raw.measure(file)
    header = Header("raw", found.width, found.height, found.decoding_bytes, taken=found.taken)
    file.seek(0)
    if file.read(4) in (b"II*\0", b"MM\0*"):
        header.take_tags(exif.read_tags(file))
    else:
        try:
            header.take_tags(raw.read_tags(file, found.preview_exif))
        except exif.DAMAGE:
            header.faults.append("its EXIF block is damaged")
        header.xmp += found.preview_xmp
    header.orientation = found.orientation
    return header


def _heic(file: IO[bytes]) -> Header:
    import pillow_heif

    image = pillow_heif.open_heif(file)
    header = _from_info("heic", image, heif.heic_pixel_bytes(image))
    if nclx := image.info.get("nclx_profile"):
        header.colour_codes = nclx["color_primaries"], nclx["transfer_characteristics"]
    # The decoder turns it as the container says. EXIF only repeats that.
    header.orientation = 1
    return header


def _avif(file: IO[bytes]) -> Header:
    image = AvifImagePlugin.AvifImageFile(file)
    header = _from_info("avif", image, heif.avif_pixel_bytes(file, image.has_transparency_data))
    header.colour_codes = heif.colour_codes(file)
    return header


def _bmp(file: IO[bytes]) -> Header:
    image = BmpImagePlugin.BmpImageFile(file)
    # Any other mode is copied on its way to being reduced.
    return _from_info("bmp", image, 4 if image.mode == "RGB" else 8)


def _from_info(format: str, image: Image.Image | Any, pixel_bytes: float) -> Header:
    width, height = image.size
    header = Header(format, width, height, int(width * height * pixel_bytes), opened=image)
    if packet := image.info.get("xmp"):
        header.xmp.append(packet)
    header.take_exif(image.info.get("exif"))
    return header


# Pillow's classes are called directly, since Image.open has a lower limit for the whole process.
_READERS: dict[str, Callable[[IO[bytes]], Header]] = {
    "jpeg": _jpeg,
    "jxl": _jxl,
    "png": _png,
    "gif": _gif,
    "tiff": _tiff,
    "raw": _raw,
    "heic": _heic,
    "avif": _avif,
    "webp": _webp,
    "bmp": _bmp,
}
