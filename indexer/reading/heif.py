"""What HEIC and AVIF files, which share their container, take to decode."""

import io
from typing import IO, Any

_MOST_BOXES = 1000
_START = 2**20


def is_cut_short(file: IO[bytes]) -> bool:
    """Whether it ends before its pixels do. A video may follow them."""
    at, end = 0, file.seek(0, io.SEEK_END)
    for _ in range(_MOST_BOXES):
        file.seek(at)
        head = file.read(16)
        length = int.from_bytes(head[:4])
        at += int.from_bytes(head[8:]) if length == 1 else length or end - at
        if head[4:8] == b"mdat" or at >= end:
            break
    return at > end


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
