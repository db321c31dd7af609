"""A JPEG file's segments."""

import io
import zlib
from collections import defaultdict
from typing import IO, cast

from PIL.Image import Exif
from PIL.JpegImagePlugin import JpegImageFile

from indexer.reading.exif import MAX_METADATA_BYTES
from indexer.reading.records import UnreadableFile

_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_PHOTOSHOP = b"Photoshop 3.0\0"
END_MARKER = b"\xff\xd9"
_SCAN_MARKER = b"\xff\xda"
# Pillow passes over stray bytes one by one.
_MOST_READS = 1_000_000
_PROBED_PIXELS = 4_000_000


class Jpeg(JpegImageFile):
    """Supplies a missing end marker. Pillow's own switch for that acts on the whole process."""

    fp: IO[bytes]
    ending = END_MARKER

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(cast(IO[bytes], _Bounded(file)))
        self.fp, self._pixels_start = file, file.tell()

    def decoding_bytes(self) -> int:
        """A file of several scans is held whole, at two bytes a sample."""
        self.fp.seek(self._pixels_start - 8 - 2 * self.layers)
        if self.fp.read(2) == _SCAN_MARKER and "progressive" not in self.info:
            return 0
        densities = [across * down for _, across, down, _ in self.layer]
        return 2 * self.width * self.height * sum(densities) // max(densities)

    def has_end_marker(self) -> bool:
        """A video or more pictures may follow it."""
        self.fp.seek(self._pixels_start)
        piece = b""
        while END_MARKER not in piece and (more := self.fp.read(2**20)):
            piece = piece[-1:] + more
        return END_MARKER in piece

    def load_read(self, read_bytes: int) -> bytes:
        if data := self.fp.read(read_bytes):
            return data
        ending, self.ending = self.ending, b""
        return ending

    def getexif(self) -> Exif:
        """Empty, or Pillow would parse it on opening, and a fault there would cost the photo."""
        return Exif()

    def exif_block(self) -> bytes:
        return self.info.get("exif", b"")

    def iptc_block(self) -> bytes:
        return b"".join(self._segments(_PHOTOSHOP))

    def xmp_packets(self) -> list[bytes]:
        """The main packet, and what did not fit into its 64 KB."""
        packets = self._segments(_XMP)
        extensions = defaultdict(list)
        # Each piece starts with its packet's digest and length, and its own offset.
        for piece in sorted(self._segments(_EXTENDED_XMP)):
            extensions[piece[:32]].append(piece[40:])
        current = [name for name in extensions if any(name in packet for packet in packets)]
        return packets + [b"".join(extensions[name]) for name in current]

    def _segments(self, start: bytes) -> list[bytes]:
        return [data[len(start) :] for _, data in self.applist if data.startswith(start)]


def lacks_only_its_marker(file: IO[bytes]) -> bool:
    """If all its pixels are there, it makes no difference what follows them."""
    file.seek(-64, io.SEEK_END)
    # A download may have been given its full length before it began.
    if not any(file.read()):
        return False
    try:
        return _checksum(file, b"") == _checksum(file, bytes(range(1, 255)) * 16)
    except OSError:
        return False


def _checksum(file: IO[bytes], filler: bytes) -> int:
    file.seek(0)
    image = Jpeg(file)
    image.ending = filler + END_MARKER
    pixels = image.width * image.height
    scale = next((each for each in (1, 2, 4) if pixels <= _PROBED_PIXELS * each**2), 8)
    image.draft(None, (max(image.width // scale, 1), max(image.height // scale, 1)))
    return zlib.crc32(image.tobytes())


class _Bounded:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._reads_left = file, _MOST_READS
        self.seek, self.tell = file.seek, file.tell

    def read(self, size: int) -> bytes:
        self._reads_left -= 1
        if self._reads_left < 0:
            raise ValueError("its pixels cannot be found")
        if self.tell() > MAX_METADATA_BYTES:
            raise UnreadableFile(f"it has more than {MAX_METADATA_BYTES // 2**20} MB of metadata")
        return self._file.read(size)
