"""Small drawn photos that even the classic features tell apart, and shorthands for a library."""

import io
import zlib
from xml.sax.saxutils import escape

import numpy as np
from PIL import Image

from indexer.access.browsing import Browser
from indexer.access.searching import Searcher
from indexer.access.uploading import Uploader
from indexer.intake.adding import Intake, find
from indexer.pipeline.waiting import finish_work


def draw(scene, take=0, taken=None):
    """A JPEG's bytes. The takes of one scene look alike, and no two are the same."""
    layout = np.random.default_rng(zlib.crc32(scene.encode()))
    colours = Image.fromarray(layout.integers(30, 225, (3, 4, 3), np.uint8)).resize((96, 64))
    x, y = np.meshgrid(range(96), range(64))
    stripes = 25 * np.sin(x * layout.uniform(-1, 1) + y * layout.uniform(-1, 1) + take)
    noise = np.random.default_rng(take).normal(0, 4, (64, 96, 3))
    pixels = np.clip(np.asarray(colours) + stripes[..., None] + noise, 0, 255).astype(np.uint8)
    exif = Image.Exif()
    if taken:
        exif.get_ifd(0x8769)[0x9003] = taken.replace("-", ":")
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", exif=exif)
    return file.getvalue()


def save(path, scene=None, take=0, tags=(), taken=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(draw(scene or path.stem, take, taken))
    if tags:
        label(path, tags)
    return path


def label(path, tags):
    """Write a sidecar. A tag may name its parents, as in "Pets|Rex"."""
    items = "".join(f"<rdf:li>{escape(tag)}</rdf:li>" for tag in tags)
    sidecar(path).write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:lr="http://ns.adobe.com/lightroom/1.0/">'
        f"<lr:hierarchicalSubject><rdf:Bag>{items}</rdf:Bag></lr:hierarchicalSubject>"
        "</rdf:Description></rdf:RDF></x:xmpmeta>",
        encoding="utf-8",
    )


def sidecar(path):
    return path.with_name(f"{path.name}.xmp")


def add(library, *paths, **options):
    intake = Intake(library, **options)
    intake.register(intake.select_changed(find(library, paths)))
    finish_work(library)
    return intake.conclude()


def upload(library, viewer, scene, take=0, tags=(), **options):
    file = io.BytesIO(draw(scene, take))
    name = f"{scene}{take}.jpg"
    return Uploader(library, viewer).add(file, name, tags=tags, **options).photo.id


def found(library, query="", viewer=None, **options):
    """The names of the photos that a search finds."""
    hits = Searcher(library, viewer).search(query, limit=200, **options).hits
    return sorted(hit.photo.name for hit in hits)


def id_of(library, name):
    hits = Searcher(library, None).search("", limit=200).hits
    [id] = [hit.photo.id for hit in hits if hit.photo.name == name]
    return id


def typed(library, id):
    tags = Browser(library, None).photo(id).tags
    return sorted(tag.name for tag in tags if tag.source == "owner")
