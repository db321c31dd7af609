"""XMP, inside a photo or beside it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

import ftfy
from lxml import etree

MAX_XMP_BYTES = 64 * 2**20
# Time and memory go with these rather than with the size.
MAX_MARKS = 1_000_000
MAX_LISTED, MAX_LISTED_CHARACTERS = 50_000, 1_000_000
_MOST_DESCRIPTIONS = 1000
_MOST_DATES = 10

NAMESPACES = {
    "x": "adobe:ns:meta/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "MicrosoftPhoto0": "http://ns.microsoft.com/photo/1.0",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "tagrank": "urn:tagrank:xmp:1/",
}
SUBJECT, REMOVED = "dc:subject", "tagrank:Removed"
# Each list of keyword paths, and what separates the levels in it.
HIERARCHIES = {
    "lr:hierarchicalSubject": "|",
    "digiKam:TagsList": "/",
    "mediapro:CatalogSets": "|",
    "MicrosoftPhoto:LastKeywordXMP": "/",
    "MicrosoftPhoto0:LastKeywordXMP": "/",
}

# Photoshop lists every document that was ever pasted in, which can come to many megabytes.
_ANCESTORS = b"<photoshop:DocumentAncestors>", b"</photoshop:DocumentAncestors>"
_CONTROL = bytes(set(range(0x20)) - set(b"\t\n\r"))
_CDATA_OR_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?\w{1,32};)", re.DOTALL)


@dataclass
class Xmp:
    """What one file's packets say."""

    flat: list[str] = field(default_factory=list)
    paths: dict[str, list[str]] = field(default_factory=lambda: {"|": [], "/": []})
    removed: list[str] = field(default_factory=list)
    captured: list[str] = field(default_factory=list)
    digitized: list[str] = field(default_factory=list)

    def take(self, root: etree._Element) -> None:
        """Raises ValueError, and takes nothing, if the packet lists too much."""
        flat = values(root, SUBJECT)
        for description in descriptions(root):
            for regions in description.iterchildren(qualified("mwg-rs:Regions")):
                flat += _anywhere(regions, "mwg-rs:Name")
            flat += _anywhere(description, "MPReg:PersonDisplayName")
        paths = {name: values(root, name) for name in HIERARCHIES}
        removed = values(root, REMOVED)
        _check_listed([*self.flat, *flat, *removed, *chain(*self.paths.values(), *paths.values())])
        self.flat += flat
        for name, separator in HIERARCHIES.items():
            self.paths[separator] += paths[name]
        self.removed += removed
        self.captured += values(root, "exif:DateTimeOriginal")[:_MOST_DATES]
        self.captured += values(root, "photoshop:DateCreated")[:_MOST_DATES]
        self.digitized += values(root, "xmp:CreateDate")[:_MOST_DATES]


def _check_listed(texts: list[str]) -> None:
    if sum(map(len, texts)) > MAX_LISTED_CHARACTERS:
        raise ValueError(f"its keywords have more than {MAX_LISTED_CHARACTERS:,} characters")
    if sum(1 + text.count("|") + text.count("/") for text in texts) > MAX_LISTED:
        raise ValueError(f"it has more than {MAX_LISTED:,} keywords and parents")


def parsing_bytes(size: int) -> int:
    """The most memory that reading a packet of this size takes: for its text, and its tree."""
    return 10 * min(size, MAX_XMP_BYTES) + 250 * min(size // 2, MAX_MARKS)


def parse(packet: bytes, encoding: str | None = None) -> etree._Element:
    """Raises ValueError with the cause. Entities are never expanded or fetched."""
    _check_size(packet)
    _check_marks(packet)
    parser = etree.XMLParser(resolve_entities=False, no_network=True, encoding=encoding)
    try:
        root = etree.fromstring(packet, parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(f"it is not well-formed XML, at line {error.lineno}") from error
    if next(root.iter(qualified("rdf:RDF")), None) is None and root.tag != qualified("x:xmpmeta"):
        raise ValueError("it is XML, but not XMP")
    return root


def parse_leniently(packet: bytes) -> etree._Element:
    """Like `parse`, but a caption that some tool failed to escape does not cost the keywords."""
    _check_size(packet)
    before, _, rest = packet.partition(_ANCESTORS[0])
    _, closed, after = rest.partition(_ANCESTORS[1])
    packet = before + after if closed else packet
    _check_marks(packet)
    text = ftfy.guess_bytes(packet)[0].encode(errors="replace").translate(None, _CONTROL)
    text = text[text.find(b"<") : text.rfind(b">") + 1]
    return parse(_CDATA_OR_BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", text), "utf-8")


def _check_size(packet: bytes) -> None:
    if len(packet) > MAX_XMP_BYTES:
        raise ValueError(f"it is larger than {MAX_XMP_BYTES // 2**20} MB")


def _check_marks(packet: bytes) -> None:
    if sum(map(packet.count, (b"<", b"=", b"&"))) > MAX_MARKS:
        raise ValueError(f"it has more than {MAX_MARKS:,} XML tags, attributes and entities")


def qualified(name: str) -> str:
    prefix, local = name.split(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def descriptions(root: etree._Element) -> list[etree._Element]:
    """Those of the photo itself. Deeper ones describe other files that were pasted into it."""
    every = (each for rdf in _outermost(root, "rdf:RDF") for each in rdf.iterfind("*"))
    found = list(islice(every, _MOST_DESCRIPTIONS + 1))
    if len(found) > _MOST_DESCRIPTIONS:
        raise ValueError(f"it has more than {_MOST_DESCRIPTIONS:,} descriptions")
    return found


def values(root: etree._Element, name: str) -> list[str]:
    """A property's texts, be it an attribute, an element or a list."""
    found, tag = [], qualified(name)
    for description in descriptions(root):
        if tag in description.attrib:
            found.append(description.get(tag))
        for element in description.iterchildren(tag):
            found += map(text_of, list(_outermost(element, "rdf:li")) or [element])
    return [text for text in found if text.strip()]


def text_of(element: etree._Element) -> str:
    return "".join(element.itertext())


def _outermost(root: etree._Element, name: str) -> Iterator[etree._Element]:
    """One inside another would have its text read again for each level."""
    walk = etree.iterwalk(root, events=["start"], tag=qualified(name))
    for _, element in walk:
        walk.skip_subtree()
        yield element


def _anywhere(root: etree._Element, name: str) -> list[str]:
    tag = qualified(name)
    texts = (each.text if each.tag == tag else each.get(tag) for each in root.iter("*"))
    return list(filter(None, texts))
