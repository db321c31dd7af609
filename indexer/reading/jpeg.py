"""A JPEG file's segments."""

from collections import defaultdict
from typing import IO

from PIL.JpegImagePlugin import JpegImageFile

_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_PHOTOSHOP = b"Photoshop 3.0\0"
_END_MARKER = b"\xff\xd9"


class Jpeg(JpegImageFile):
    """Supplies a missing end marker. Pillow's own switch for that acts on the whole process."""

    fp: IO[bytes]
    _marker_left = _END_MARKER

    def load_read(self, read_bytes: int) -> bytes:
        if data := self.fp.read(read_bytes):
            return data
        marker, self._marker_left = self._marker_left, b""
        return marker

    def _read_dpi_from_exif(self) -> None:
        """Left out: it parses all of EXIF, and a fault there would cost the photo."""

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
