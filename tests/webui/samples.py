"""Public-domain photos, and a library that holds some."""

import io
from functools import cache

import skimage.data
from PIL import ExifTags, Image

from indexer.access.uploading import Uploader

PASSWORD = "correct horse"


@cache
def jpeg(name="chelsea", variant=0, taken=None):
    """One of scikit-image's photos. Each variant is cut a little differently."""
    image = _small(name)
    left, top = divmod(variant, 16)
    exif = Image.Exif()
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken} 12:00:00"
    file = io.BytesIO()
    image.crop((left, top, *image.size)).save(file, "JPEG", exif=exif)
    return file.getvalue()


@cache
def _small(name):
    image = Image.fromarray(getattr(skimage.data, name)()).convert("RGB")
    image.thumbnail((160, 160))
    return image


def add(library, name="chelsea", variant=0, *, tags=(), owner=None, taken=None, filename=None):
    file = io.BytesIO(jpeg(name, variant, taken))
    filename = filename or f"{name}-{variant}.jpg"
    return Uploader(library, owner).add(file, filename, tags=tags, group=name).photo
