"""Changes the keyword lists of an XMP packet, and nothing else in it."""

from collections.abc import Callable, Iterable, Sequence, Set
from typing import NamedTuple

from lxml import etree

from indexer.reading import xmp
from indexer.reading.imprints import Imprint, Lists
from indexer.reading.keywords import MACHINE_ROOT, Levels, clean, is_internal, unite
from indexer.reading.records import Keyword, sign
from indexer.reading.xmp import HIERARCHIES, NAMESPACES, qualified
from tagger.words.normal_forms import normal_form

EMPTY_PACKET = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="{NAMESPACES["x"]}" x:xmptk="Tagrank">
 <rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()

# Lightroom and darktable read the first, digiKam the second. Each ignores dc:subject then, so
# both have to list every keyword.
_ALWAYS_WRITTEN = ("lr:hierarchicalSubject", "digiKam:TagsList")


class Tags(NamedTuple):
    """What a sidecar is to say."""

    typed: Sequence[Keyword] = ()
    suggested: Sequence[str] = ()
    # Both are taken out, and the first are recorded as wrong.
    removed: Sequence[str] = ()
    dropped: Sequence[str] = ()


def lists_in(packet: bytes) -> Lists:
    """Raises ValueError if it is no XMP."""
    return _lists_of(_parse(packet))


def with_tags(packet: bytes, tags: Tags, outdated: Set[str] = frozenset()) -> bytes | None:
    """The new packet, or None if it already says all this. Raises ValueError if it is no XMP.

    Its other keywords stay, except those with the `outdated` keys.
    """
    root = _parse(packet)
    before, present = etree.tostring(root), Imprint(_lists_of(root))
    typed = _keys(each.name for each in tags.typed)
    unwanted = _keys([*tags.removed, *tags.dropped]) - typed
    gone = unwanted | (outdated - typed)
    staying = present.keys - typed - gone
    owned = unite([*(k for k in present.keywords if normal_form(k.name) in staying), *tags.typed])
    parents = _keys(name for each in owned for name in each.parents)
    # A plain name that repeats a parent further down would become a second keyword at the top.
    inner = _keys(name for each in owned for name in each.parents[1:])
    paths = [(*k.parents, k.name) for k in owned if k.parents or normal_form(k.name) not in inner]
    suggested = _without(tags.suggested, parents | typed | staying | unwanted)
    paths += [(MACHINE_ROOT, name) for name in suggested]
    # A name that one list has both at the top and below a parent is two keywords.
    lists = [present.entries_of(name) for name in HIERARCHIES]
    twice = {key for each in lists for key in each if len(each[key]) > 1}

    def is_stale(levels: Levels) -> bool:
        key = normal_form(levels[-1])
        if is_internal(levels) or levels[0] == MACHINE_ROOT:
            return levels[0] == MACHINE_ROOT
        return key in gone or (key in typed and (len(levels) > 1 or key not in twice))

    wanted = {separator.join(levels) for levels in paths for separator in "|/"}
    stale = {
        path
        for (_, path), levels in present.levels.items()
        if clean(path) not in wanted and is_stale(levels)
    }
    for name, separator in HIERARCHIES.items():
        if name in _ALWAYS_WRITTEN or xmp.values(root, name):
            _edit(root, name, stale.__contains__, map(separator.join, paths))

    # Suggestions stay out of dc:subject, where nothing could mark them. Other tools copy them in.
    names = [each.name for each in owned]
    copies = _keys([MACHINE_ROOT]).union(present.echoes, *present.suggested.values())
    needless = gone | (copies - parents - _keys(names)) | typed
    stale.update(name for name in xmp.values(root, xmp.SUBJECT) if normal_form(name) in needless)
    _edit(root, xmp.SUBJECT, lambda name: name in stale and clean(name) not in names, names)

    wrong = _without(tags.removed, typed)
    _edit(root, xmp.REMOVED, lambda name: name not in wrong, wrong)
    if etree.tostring(root) == before:
        return None
    if suggested or any(present.suggested.values()):
        # So that no library takes the suggestions that an export replaced for a person's doing.
        mark = sign(sorted(suggested))
        _edit(root, xmp.EXPORTED, mark.__ne__, [mark])
    declared = b"<?xml" in packet[:8]
    return etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=declared) + b"\n"


def _parse(packet: bytes) -> etree._Element:
    # Padding is harmless to drop, but in UTF-16 those bytes are halves of characters.
    return xmp.parse(packet if b"\0" in packet[:8] else packet.strip(b"\0 \t\r\n"))


def _lists_of(root: etree._Element) -> Lists:
    said = xmp.Xmp()
    said.take(root)
    return said.lists


def _keys(names: Iterable[str]) -> set[str]:
    return set(map(normal_form, names))


def _without(names: Iterable[str], keys: Set[str]) -> list[str]:
    return [name for name in dict.fromkeys(map(clean, names)) if normal_form(name) not in keys]


def _edit(
    root: etree._Element, name: str, is_stale: Callable[[str], bool], wanted: Iterable[str]
) -> None:
    """Take stale items out of a list, and add the wanted ones that it lacks."""
    texts = xmp.values(root, name)
    have = {clean(text).casefold() for text in texts if not is_stale(text)}
    new = [
        text
        for key, text in {clean(t).casefold(): clean(t) for t in wanted}.items()
        if key not in have
    ]
    if not new and not any(map(is_stale, texts)):
        return
    lists = _lists(root, name)
    for items in lists:
        for item in items.findall(qualified("rdf:li")):
            if is_stale(xmp.text_of(item)):
                items.remove(item)
    for text in new:
        etree.SubElement(lists[0], qualified("rdf:li")).text = text
    for holder in (items.getparent() for items in lists):
        if len(holder[-1]):
            etree.indent(holder, " ", level=3)
        else:
            holder.getparent().remove(holder)


def _lists(root: etree._Element, name: str) -> list[etree._Element]:
    """A property's rdf:Bag or rdf:Seq. One is made where it is missing, or is a single text."""
    tag, lists = qualified(name), []
    kind = qualified("rdf:Seq" if name == "digiKam:TagsList" else "rdf:Bag")
    descriptions = xmp.descriptions(root) or [_new_description(root)]
    for description in descriptions:
        if tag in description.attrib:
            _append(description, name).text = description.attrib.pop(tag)
        for holder in description.iterchildren(tag):
            if (items := holder.find("*")) is None:
                items = etree.SubElement(holder, kind)
                if text := (holder.text or "").strip():
                    etree.SubElement(items, qualified("rdf:li")).text = text
                holder.text = None
            lists.append(items)
    return lists or [etree.SubElement(_append(descriptions[0], name), kind)]


def _new_description(root: etree._Element) -> etree._Element:
    rdf = next(root.iter(qualified("rdf:RDF")), None)
    description = _append(_append(root, "rdf:RDF") if rdf is None else rdf, "rdf:Description")
    description.set(qualified("rdf:about"), "")
    return description


def _append(parent: etree._Element, name: str) -> etree._Element:
    """A new last child, on a line of its own."""
    line = "\n" + " " * len(list(parent.iterancestors()))
    if len(parent):
        parent[-1].tail = line + " "
    else:
        parent.text = line + " "
    prefix = name.partition(":")[0]
    child = etree.SubElement(parent, qualified(name), nsmap={prefix: NAMESPACES[prefix]})
    child.tail = line
    return child
