"""RAW files, through the preview that the camera put into them."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any, BinaryIO, NamedTuple, cast

from PIL import Image
from PIL.ExifTags import Base

from indexer.reading import exif
from indexer.reading.exif import Tags
from indexer.reading.formats import RAW_NEEDS_EXTRA, reads_raw
from indexer.reading.jpeg import Jpeg
from indexer.reading.records import UnreadableFile

# EXIF's orientation for each of LibRaw's flips.
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)
_SENSOR_DATA = (32803, 34892)
# For each pixel, at worst: sensor data that is no mosaic cannot be developed at half its size.
_DEVELOPING_BYTES = 20
_CR3_METADATA_BYTES = 2**20
_CR3_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")


def is_raw(tags: Tags) -> bool:
    """Whether a TIFF file holds sensor data, at its top or below a thumbnail."""
    below_thumbnail = tags.get(Base.NewSubfileType) == 1 and Base.SubIFDs in tags
    at_top = tags.get(Base.PhotometricInterpretation) in _SENSOR_DATA
    return Base.DNGVersion in tags or below_thumbnail or at_top


class Measures(NamedTuple):
    width: int  # as stored
    height: int
    orientation: int
    taken: datetime | None
    decoding_bytes: int
    preview_exif: bytes = b""
    preview_xmp: Sequence[bytes] = ()


def measure(file: IO[bytes]) -> Measures:
    with _opened(file) as raw:
        width, height, taken = raw.sizes.width, raw.sizes.height, raw.other.timestamp
        known = taken if taken and taken.timestamp() > 0 else None
        measures = Measures(width, height, _ORIENTATIONS[raw.sizes.flip & 7], known, 0)
        if isinstance(found := _embedded(raw), Jpeg):
            needed = found.decoding_bytes()
            measures = measures._replace(
                preview_exif=found.exif_block(), preview_xmp=found.xmp_packets()
            )
        elif found:
            needed = 7 * found.width * found.height
        else:
            needed = width * height * _DEVELOPING_BYTES
        return measures._replace(decoding_bytes=needed)


def read_tags(file: IO[bytes], preview_exif: bytes) -> Tags:
    """Of a RAW file that does not begin as a TIFF file does."""
    file.seek(0)
    start = file.read(_CR3_METADATA_BYTES)
    if start.startswith((b"IIR", b"MMOR", b"IIU")):  # Olympus and Panasonic
        return exif.read_block(preview_exif) | exif.read_tags(file)
    if start[4:12] != b"ftypcrx ":
        return exif.read_block(preview_exif)
    # Canon has a box for each directory.
    first, second, gps = (start.partition(name)[2] for name in (b"CMT1", b"CMT2", b"CMT4"))
    tags = exif.read_block(second) | exif.read_block(first) | exif.read_gps_block(gps)
    if packet := start.partition(_CR3_XMP)[2].partition(b"<?xpacket end")[0]:
        tags[Base.XMLPacket] = packet
    return tags


def preview(file: IO[bytes]) -> Image.Image:
    """The largest preview, not yet turned upright."""
    with _opened(file) as raw:
        return _embedded(raw) or Image.fromarray(
            raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
        )


def _embedded(raw: Any) -> Image.Image | None:
    import rawpy

    try:
        data = raw.extract_thumb().data
    except (rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
        return None
    return Jpeg(io.BytesIO(data)) if isinstance(data, bytes) else Image.fromarray(data)


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[Any]:
    if not reads_raw():
        raise UnreadableFile(RAW_NEEDS_EXTRA)
    import rawpy

    file.seek(0)
    try:
        with rawpy.imread(cast(BinaryIO, file)) as raw:
            yield raw
    except rawpy.LibRawError as error:
        raise UnreadableFile("a damaged RAW file, or one of an unknown camera") from error
