"""XMP, inside a photo or beside it."""

import re
from dataclasses import dataclass, field

import ftfy
from lxml import etree

MAX_XMP_BYTES = 64 * 2**20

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

_FACES = (
    "mwg-rs:Regions//mwg-rs:Name/text() | mwg-rs:Regions//@mwg-rs:Name"
    " | .//MPReg:PersonDisplayName/text() | .//@MPReg:PersonDisplayName"
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_CDATA_OR_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?\w{1,32};)", re.DOTALL)


@dataclass
class Xmp:
    """What one file's packets say."""

    flat: list[str] = field(default_factory=list)
    paths: dict[str, list[str]] = field(default_factory=lambda: {"|": [], "/": []})
    removed: list[str] = field(default_factory=list)
    captured: list[str] = field(default_factory=list)
    digitized: list[str] = field(default_factory=list)

    def take(self, root: etree._Element) -> None:
        self.flat += values(root, SUBJECT)
        for description in descriptions(root):
            self.flat += map(str, description.xpath(_FACES, namespaces=NAMESPACES))
        for name, separator in HIERARCHIES.items():
            self.paths[separator] += values(root, name)
        self.removed += values(root, REMOVED)
        self.captured += values(root, "exif:DateTimeOriginal")
        self.captured += values(root, "photoshop:DateCreated")
        self.digitized += values(root, "xmp:CreateDate")


def parse(packet: bytes, encoding: str | None = None) -> etree._Element:
    """Raises ValueError with the cause. Entities are never expanded or fetched."""
    if len(packet) > MAX_XMP_BYTES:
        raise ValueError(f"it is larger than {MAX_XMP_BYTES // 2**20} MB")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, encoding=encoding)
    try:
        root = etree.fromstring(packet, parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(f"it is not well-formed XML: {error.msg}") from error
    if next(root.iter(qualified("rdf:RDF")), None) is None and root.tag != qualified("x:xmpmeta"):
        raise ValueError("it is XML, but not XMP")
    return root


def parse_leniently(packet: bytes) -> etree._Element:
    """Like `parse`, but a caption that some tool failed to escape does not cost the keywords."""
    if len(packet) > MAX_XMP_BYTES:
        return parse(packet)
    text = _CONTROL.sub("", ftfy.guess_bytes(packet)[0])
    text = text[text.find("<") : text.rfind(">") + 1]
    text = _CDATA_OR_BARE_AMPERSAND.sub(lambda match: match[1] or "&amp;", text)
    return parse(text.encode(errors="replace"), "utf-8")


def qualified(name: str) -> str:
    prefix, local = name.split(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def descriptions(root: etree._Element) -> list[etree._Element]:
    """Those of the photo itself. Deeper ones describe other files that were pasted into it."""
    return [each for rdf in root.iter(qualified("rdf:RDF")) for each in rdf.iterfind("*")]


def values(root: etree._Element, name: str) -> list[str]:
    """A property's texts, be it an attribute, an element or a list."""
    found, tag = [], qualified(name)
    for description in descriptions(root):
        if tag in description.attrib:
            found.append(description.get(tag))
        for element in description.iterchildren(tag):
            found += map(text_of, list(element.iter(qualified("rdf:li"))) or [element])
    return [text for text in found if text.strip()]


def text_of(element: etree._Element) -> str:
    return "".join(element.itertext())
