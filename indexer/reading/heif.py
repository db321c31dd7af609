"""The container of HEIC, AVIF and JPEG XL files, and what the first two take to decode."""

import io
from collections.abc import Iterator
from typing import IO, Any

_MOST_BOXES = 1000
_START = 2**20


def boxes(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Each one's name and the length of its data, with the file at that data."""
    at, end = 0, file.seek(0, io.SEEK_END)
    for _ in range(_MOST_BOXES):
        if at >= end:
            return
        file.seek(at)
        head = file.read(8)
        length = int.from_bytes(head[:4])
        at += int.from_bytes(file.read(8)) if length == 1 else length or end - at
        yield head[4:], max(at - file.tell(), 0)


def is_cut_short(file: IO[bytes]) -> bool:
    """Whether it ends before its pixels do. A video may follow them."""
    end = file.seek(0, io.SEEK_END)
    for name, length in boxes(file):
        if (is_cut := file.tell() + length > end) or name == b"mdat":
            return is_cut
    return False


def colour_codes(file: IO[bytes]) -> tuple[int, int] | None:
    """The primaries and the transfer function of its first picture. Pillow does not tell them."""
    file.seek(0)
    codes = file.read(_START).partition(b"colrnclx")[2][:4]
    return (int.from_bytes(codes[:2]), int.from_bytes(codes[2:])) if codes else None


def heic_pixel_bytes(heic: Any) -> float:
    """Measured. libheif converts what phones write in one step, and the rest in several."""
    info = heic.info
    full_range = info.get("nclx_profile", {}).get("full_range_flag", True)
    if info["bit_depth"] > 8:
        return 20 if heic.has_alpha else 15
    if heic.has_alpha:
        return 13
    return 4.5 if info.get("chroma") == 420 and full_range else 10


def avif_pixel_bytes(file: IO[bytes], has_alpha: bool) -> float:
    """Measured. Pillow tells neither the depth nor the subsampling, so the codec's box is asked."""
    file.seek(0)
    flags = int.from_bytes(file.read(_START).partition(b"av1C")[2][2:3] or b"\x40")
    samples = (1.5 if flags & 0x0C == 0x0C else 3) + has_alpha
    return 7.5 + 2 * has_alpha + 1.1 * samples * (2 if flags & 0x40 else 1)
