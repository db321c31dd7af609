"""Reduced copies of photos, for pages. They are named by content, and can be made again."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from indexer.storage import replacing

if TYPE_CHECKING:
    from PIL.Image import Image

Size = Literal["thumbnail", "preview"]
SHORTER_SIDE: dict[Size, int] = {"thumbnail": 320, "preview": 1440}
# A panorama's longer side is bounded too.
_MOST_ASPECT = 4


def thumbnail_path(library: Path, digest: str, size: Size) -> Path:
    return library / f"{size}s" / digest[:2] / f"{digest}.jpg"


def save_thumbnail(image: "Image", path: Path, size: Size) -> None:
    side = SHORTER_SIDE[size]
    scale = min(1, side / min(image.size), side * _MOST_ASPECT / max(image.size))
    width, height = (max(round(length * scale), 1) for length in image.size)
    with replacing(path) as file:
        image.resize((width, height)).save(file, "JPEG", quality=85, comment=b"")
