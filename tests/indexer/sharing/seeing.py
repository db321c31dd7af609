"""Shorthands for sharing, and for what another user gets to see."""

from contextlib import suppress

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.searching import Searcher
from indexer.errors import NotFound
from tests.scenes import sidecar

PASSWORD = "long enough to pass"


def photo_named(library, name):
    hits = Searcher(library, None).search("", limit=200).hits
    [photo] = [hit.photo for hit in hits if hit.photo.name == name]
    return photo


def share_batch_of(library, name, shared=True):
    photo = photo_named(library, name)
    Editor(library, photo.owner).share(photo.batch, shared)
    return photo.batch


def seen_by(library, viewer):
    """The names of other owners' photos. The catalog, the index and the batches must agree."""
    browser, results = Browser(library, viewer), Searcher(library, viewer).search("", limit=200)
    photos = [each.photo for each in browser.photos(range(1, 200)) if not each.photo.trashed]
    assert sorted(hit.photo.id for hit in results.hits) == [photo.id for photo in photos]
    batches = browser.batches(200)
    assert results.total == sum(batch.size for batch in batches) == len(photos)
    assert all(cover in photos for batch in batches for cover in batch.covers)
    return sorted(photo.name for photo in photos if photo.owner != viewer)


def downloads(library, viewer):
    """The bytes of every original that the viewer can get."""
    browser, found = Browser(library, viewer), set()
    for each in browser.photos(range(1, 200)):
        with suppress(NotFound):
            found.add(browser.original(each.photo.id).path.read_bytes())
    return found


def redate(path, taken):
    sidecar(path).write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/"'
        f' exif:DateTimeOriginal="{taken}"/></rdf:RDF></x:xmpmeta>'
    )
