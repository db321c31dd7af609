"""Decoding a photo at reduced size."""

from pathlib import Path

from PIL import Image, ImageOps

from indexer.reading.records import UnreadableFile


def load_pixels(path: Path, side: int) -> Image.Image:
    try:
        with Image.open(path) as image:
            image.draft("RGB", (side, side))
            return ImageOps.exif_transpose(image).convert("RGB")
    except OSError as error:
        raise UnreadableFile(str(error)) from error
