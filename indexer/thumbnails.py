"""Reduced copies of photos, for pages. They are named by content."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from PIL.Image import Image

Size = Literal["thumbnail", "preview"]
SHORTER_SIDE: dict[Size, int] = {"thumbnail": 320, "preview": 1440}
# A panorama's longer side is bounded too.
_MOST_ASPECT = 4


def thumbnail_key(digest: str, size: Size) -> Path:
    return Path(f"{size}s", digest[:2], f"{digest}.jpg")


def reduce(image: "Image", size: Size) -> bytes:
    side = SHORTER_SIDE[size]
    scale = min(1, side / min(image.size), side * _MOST_ASPECT / max(image.size))
    width, height = (max(round(length * scale), 1) for length in image.size)
    jpeg = io.BytesIO()
    image.resize((width, height)).save(jpeg, "JPEG", quality=85, comment=b"")
    return jpeg.getvalue()
