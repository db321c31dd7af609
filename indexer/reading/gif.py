"""A GIF file's blocks."""

import io
import struct
from typing import IO

from indexer.reading.xmp import MAX_XMP_BYTES

_EXTENSION, _PICTURE = b"!", b","
# A quarter of a gigabyte, as encoders write them. What lies behind is taken to be whole.
_MOST_PIECES = 2**20
# The canvas in colour, and as indices into the palette.
PIXEL_BYTES = 5


class Gif:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._pieces_left = file, _MOST_PIECES
        file.seek(6)
        self.width, self.height, flags = struct.unpack("<HHB2x", file.read(7))
        self._skip_palette(flags)
        try:
            self._walk()
            self.is_cut_short = False
        except (struct.error, IndexError):
            self.is_cut_short = True

    def xmp_packet(self) -> bytes:
        self._file.seek(0)
        packet = self._file.read(MAX_XMP_BYTES).partition(b"\x21\xff\x0bXMP DataXMP")[2]
        return packet.partition(b"\x01\xff\xfe")[0]

    def _walk(self) -> None:
        """To the end, whose marker may be missing."""
        first = True
        while self._pieces_left and (kind := self._file.read(1)) in (_EXTENSION, _PICTURE):
            if kind == _PICTURE:
                left, top, width, height, flags = struct.unpack("<4HB", self._file.read(9))
                if first:
                    # Decoders widen the canvas for the first picture.
                    self.width = max(self.width, left + width)
                    self.height = max(self.height, top + height)
                first = False
                self._skip_palette(flags)
            self._file.read(1)
            self._skip_pieces()

    def _skip_palette(self, flags: int) -> None:
        if flags & 0x80:
            self._file.seek(6 << (flags & 7), io.SEEK_CUR)

    def _skip_pieces(self) -> None:
        while self._pieces_left:
            self._pieces_left -= 1
            if not (length := self._file.read(1)[0]):
                return
            self._file.seek(length, io.SEEK_CUR)
