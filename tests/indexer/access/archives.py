"""Photos whose files say things, and guesses that a test chooses itself."""

from xml.sax.saxutils import escape

from indexer.access.likeness import Likeness
from indexer.catalog import rankings
from indexer.catalog.jobs import Urgency
from tagger.ranking import CONFIDENT, RankedTag, Ranking
from tests.scenes import save, sidecar

LISBON = {"exif:GPSLatitude": "38,42.83N", "exif:GPSLongitude": "9,8.36W"}
_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}


def described(path, year=None, tags=(), said=None):
    """A photo with a sidecar. `said` has its XMP properties, such as "dc:title"."""
    save(path, taken=year and f"{year}-07-14 12:00:00")
    keywords = "".join(f"<rdf:li>{escape(tag)}</rdf:li>" for tag in tags)
    properties = "".join(f"<{name}>{escape(text)}</{name}>" for name, text in (said or {}).items())
    namespaces = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in _NAMESPACES.items())
    sidecar(path).write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f"<rdf:Description {namespaces}>{properties}"
        f"<dc:subject><rdf:Bag>{keywords}</rdf:Bag></dc:subject>"
        "</rdf:Description></rdf:RDF></x:xmpmeta>",
        encoding="utf-8",
    )
    return path


def guess(library, id, **confidences):
    """Put these inferred tags after the photo's typed ones, in place of any others."""
    with library.catalog.writing() as connection:
        before = rankings.load(connection, [id]).get(id, rankings.EMPTY)
        tags = [tag._replace(confidence=1.0) for tag in before.tags if tag.source == "owner"]
        tags += [RankedTag(key, confidence, "visual") for key, confidence in confidences.items()]
        packed = rankings.pack(Ranking(tags, {}, [], []))
        rankings.store(connection, {id: packed}, Urgency.WAITED_FOR, inferred=True)
    if library.index.is_ready():
        library.index.update([id])


def see(monkeypatch, looks):
    """Stands in for the text model: {phrase: {photo id: confidence}}. Returns what it is asked."""
    asked = []

    def showing(_, phrase, *, possible):
        asked.append(phrase)
        found = looks.get(phrase, {})
        return {id: each for id, each in found.items() if possible or each >= CONFIDENT}

    monkeypatch.setattr(Likeness, "showing", showing)
    return asked
