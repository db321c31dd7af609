"""Changes the keyword lists of an XMP packet, and nothing else in it."""

from collections.abc import Callable, Iterable, Sequence

from lxml import etree

from indexer.reading import xmp
from indexer.reading.keywords import MACHINE_ROOT, Levels, clean, reconcile, split_paths, unite
from indexer.reading.records import Keyword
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


def with_tags(
    packet: bytes,
    typed: Sequence[Keyword],
    machine: Sequence[str],
    removed: Sequence[str],
    dropped: Sequence[str],
) -> bytes | None:
    """The new packet, or None if it already says all this. Raises ValueError if it is no XMP."""
    # Padding is harmless to drop, but in UTF-16 those bytes are halves of characters.
    root = xmp.parse(packet if b"\0" in packet[:8] else packet.strip(b"\0 \t\r\n"))
    before = etree.tostring(root)
    flat, hierarchy, present = _read(root)

    typed_keys = _keys(name for each in typed for name in (each.name, *each.parents))
    gone = _keys([*removed, *dropped]) - typed_keys
    owned = unite(each for each in (*present, *typed) if normal_form(each.name) not in gone)
    parents = _keys(parent for each in owned for parent in each.parents)
    owned_keys = parents | _keys(each.name for each in owned)
    # A plain name that only repeats a parent would become a second keyword at the top.
    paths = [
        (*each.parents, each.name)
        for each in owned
        if each.parents or normal_form(each.name) not in parents
    ]
    paths += [(MACHINE_ROOT, name) for name in _without(machine, owned_keys | gone)]
    wanted = {separator.join(levels) for levels in paths for separator in "|/"}
    stale = {
        path
        for (_, path), levels in hierarchy.items()
        if clean(path) not in wanted
        and (levels[0] == MACHINE_ROOT or normal_form(levels[-1]) in gone)
    }

    for name, separator in HIERARCHIES.items():
        if name in _ALWAYS_WRITTEN or xmp.values(root, name):
            _edit(root, name, stale.__contains__, map(separator.join, paths))

    # Machine tags stay out of dc:subject, where nothing could mark them. Other tools copy them in.
    copied = _keys(name for each in hierarchy.values() if each[0] == MACHINE_ROOT for name in each)
    unwanted = gone | (copied - owned_keys)
    stale_names = {name for name in flat if name in stale or normal_form(name) in unwanted}
    _edit(root, xmp.SUBJECT, stale_names.__contains__, (each.name for each in owned))

    wrong = _without(removed, typed_keys)
    _edit(root, xmp.REMOVED, lambda name: name not in wrong, wrong)
    if etree.tostring(root) == before:
        return None
    declared = b"<?xml" in packet[:8]
    return etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=declared) + b"\n"


def _read(root: etree._Element) -> tuple[list[str], dict[tuple[str, str], Levels], list[Keyword]]:
    said = xmp.Xmp()
    said.take(root)
    flat = xmp.values(root, xmp.SUBJECT)
    return flat, split_paths(map(clean, flat), said.paths), reconcile(flat, said.paths)


def _keys(names: Iterable[str]) -> set[str]:
    return set(map(normal_form, names))


def _without(names: Iterable[str], keys: set[str]) -> list[str]:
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
