"""XMP, inside a photo or beside it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice

import ftfy
from lxml import etree

from indexer.names import MAX_NAME_LENGTH
from indexer.reading.keywords import MAX_LEVELS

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
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "acdsee-rs": "http://ns.acdsee.com/regions/",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "tagrank": "urn:tagrank:xmp:1/",
}
SUBJECT, REMOVED, EXPORTED = "dc:subject", "tagrank:Removed", "tagrank:Exported"
PEOPLE = "people"
# Each list of keyword paths, and what separates the levels in it.
HIERARCHIES = {
    "lr:hierarchicalSubject": "|",
    "digiKam:TagsList": "/",
    "mediapro:CatalogSets": "|",
    "MicrosoftPhoto:LastKeywordXMP": "/",
    "MicrosoftPhoto0:LastKeywordXMP": "/",
}
_ACDSEE_KEYWORDS, _ACDSEE_TREE = "acdsee:keywords", "acdsee:categories"
TREES = HIERARCHIES | {_ACDSEE_KEYWORDS: "|", _ACDSEE_TREE: "|"}
# Each structure that names people, and the field that holds a name.
_PEOPLE = (
    ("mwg-rs:Regions", "mwg-rs:Name"),
    ("MP:RegionInfo", "MPReg:PersonDisplayName"),
    ("acdsee-rs:Regions", "acdsee-rs:Name"),
    ("Iptc4xmpExt:PersonInImageWDetails", "Iptc4xmpExt:PersonName"),
)

# Photoshop lists every document that was ever pasted in, which can come to many megabytes.
_ANCESTORS = b"<photoshop:DocumentAncestors>", b"</photoshop:DocumentAncestors>"
_CONTROL = bytes(set(range(0x20)) - set(b"\t\n\r"))
_CDATA_OR_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?\w{1,32};)", re.DOTALL)


class Properties:
    """Those of the photo itself, by their names."""

    def __init__(self, root: etree._Element) -> None:
        self._found: defaultdict[str, list[str | etree._Element]] = defaultdict(list)
        for description in descriptions(root):
            for tag, text in description.items():
                self._found[tag].append(text)
            for element in description.iterchildren("*"):
                self._found[element.tag].append(element)

    def values(self, name: str) -> list[str]:
        """A property's texts, be it an attribute, an element or a list."""
        if not (found := self._found.get(qualified(name))):
            return []
        return [text for each in found for text in _texts(each) if text.strip()]

    def within(self, name: str, field: str) -> list[str]:
        """The texts of a field, at any depth of a structure."""
        tag, found = qualified(field), list[str]()
        for structure in self._found.get(qualified(name), ()):
            if not isinstance(structure, str):
                found += (each.get(tag, "") for each in structure.iter("*"))
                found += chain(*map(_texts, _outermost(structure, field)))
        return [text for text in found if text.strip()]


@dataclass
class Xmp:
    """The keywords and dates that one file's packets give."""

    flat: list[str] = field(default_factory=list)
    paths: dict[str, list[str]] = field(default_factory=lambda: {"|": [], "/": []})
    removed: list[str] = field(default_factory=list)
    captured: list[str] = field(default_factory=list)
    digitized: list[str] = field(default_factory=list)
    # The same texts, by the property that holds them.
    lists: dict[str, list[str]] = field(default_factory=dict)

    def take(self, root: etree._Element) -> Properties:
        """Raises ValueError, and takes nothing, if the packet lists too much."""
        packet = Properties(root)
        names = (SUBJECT, REMOVED, EXPORTED, *HIERARCHIES, _ACDSEE_KEYWORDS)
        lists = {name: packet.values(name) for name in names}
        lists[PEOPLE] = [name for place in _PEOPLE for name in packet.within(*place)]
        lists[PEOPLE] += packet.values("Iptc4xmpExt:PersonInImage")
        lists[_ACDSEE_TREE] = list(chain(*map(_assigned, packet.values(_ACDSEE_TREE)[:1])))
        _check_listed(list(chain(*self.lists.values(), *lists.values())))
        for name, texts in lists.items():
            if texts:
                self.lists.setdefault(name, []).extend(texts)
        self.flat += lists[SUBJECT] + lists[PEOPLE]
        for name, separator in TREES.items():
            self.paths[separator] += lists[name]
        self.removed += lists[REMOVED]
        self.captured += packet.values("exif:DateTimeOriginal")[:_MOST_DATES]
        self.captured += packet.values("photoshop:DateCreated")[:_MOST_DATES]
        self.digitized += packet.values("xmp:CreateDate")[:_MOST_DATES]
        return packet


def is_for_another(root: etree._Element, photo_name: str) -> bool:
    """Whether a sidecar says that it describes a file with another suffix than this photo's."""
    packet = Properties(root)
    named = packet.values("photoshop:SidecarForExtension") or packet.values("crs:RawFileName")
    return bool(named) and _kind(named[0]) != _kind(photo_name)


def _kind(name: str) -> str:
    suffix = name.strip().rpartition(".")[2].lower()
    return {"jpeg": "jpg", "tiff": "tif", "heif": "heic"}.get(suffix, suffix)


def _assigned(categories: str) -> Iterator[str]:
    """ACDSee keeps its tree as XML within the XML, and marks the categories that the photo has."""
    _check_marks(text := categories.encode())
    try:
        tree = _parse_xml(_mended(text), "utf-8")
    except ValueError:
        return  # digiKam escapes nothing there, and has the same tags in its own list
    for each in islice(tree.iter("Category"), MAX_LISTED + 1):
        if each.get("Assigned") == "1":
            levels = [each, *islice(each.iterancestors("Category"), MAX_LEVELS)]
            yield "|".join((level.text or "")[: MAX_NAME_LENGTH + 1] for level in reversed(levels))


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
    root = _parse_xml(packet, encoding)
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
    return parse(_mended(ftfy.guess_bytes(packet)[0].encode(errors="replace")), "utf-8")


def _mended(text: bytes) -> bytes:
    """lxml's own recovery drops a bare "&", and passes a packet that is cut short."""
    text = text[text.find(b"<") : text.rfind(b">") + 1].translate(None, _CONTROL)
    return _CDATA_OR_BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", text)


def _parse_xml(text: bytes, encoding: str | None) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, encoding=encoding)
    try:
        return etree.fromstring(text, parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(f"it is not well-formed XML, at line {error.lineno}") from error


def _check_size(packet: bytes) -> None:
    if len(packet) > MAX_XMP_BYTES:
        raise ValueError(f"it is larger than {MAX_XMP_BYTES // 2**20} MB")


def _check_marks(packet: bytes) -> None:
    if sum(map(packet.count, (b"<", b"=", b"&"))) > MAX_MARKS:
        raise ValueError(f"it has more than {MAX_MARKS:,} XML tags, attributes and entities")


@cache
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
    return Properties(root).values(name)


def text_of(element: etree._Element) -> str:
    return "".join(element.itertext())


def _outermost(root: etree._Element, name: str) -> Iterator[etree._Element]:
    """One inside another would have its text read again for each level."""
    walk = etree.iterwalk(root, events=["start"], tag=qualified(name))
    for _, element in walk:
        walk.skip_subtree()
        yield element


def _texts(value: str | etree._Element) -> list[str]:
    if isinstance(value, str):
        return [value]
    return list(map(text_of, list(_outermost(value, "rdf:li")) or [value]))
