"""What a person changed in one file, from its keyword lists before and after.

Each program rewrites only the lists that it knows, and leaves the others stale. So the lists are
compared one by one.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from more_itertools import map_reduce

from indexer.reading.keywords import (
    MACHINE_ROOT,
    Levels,
    clean,
    is_internal,
    reconcile,
    split_paths,
)
from indexer.reading.records import Keyword
from indexer.reading.xmp import EXPORTED, HIERARCHIES, REMOVED, SUBJECT, TREES
from tagger.words.normal_forms import normal_form

# One file's texts, by list.
Lists = Mapping[str, Sequence[str]]

_LIGHTROOM = "lr:hierarchicalSubject"
# Not a list of keywords: it only tells that the photo has EXIF tags.
EXIF = "exif"


class Word(NamedTuple):
    """Something that a person said in a file."""

    # A suggestion is "declined" by itself, or "cleared" with all the others. "recorded" is a
    # removal that an export from another library wrote down.
    kind: Literal["typed", "moved", "deleted", "declined", "cleared", "recorded"]
    key: str
    name: str
    # Empty if no hierarchy tells.
    places: Sequence[Keyword] = ()


class Imprint:
    """A file's keyword lists as they stood at one time."""

    def __init__(self, lists: Lists) -> None:
        self.lists = lists
        flat = {
            name: list(map(clean, texts))
            for name, texts in lists.items()
            if name not in (*TREES, REMOVED, EXPORTED, EXIF)
        }
        paths: dict[str, list[str]] = {"|": [], "/": []}
        for name, separator in TREES.items():
            paths[separator] += lists.get(name, ())
        names = list(chain(*flat.values()))
        self.levels = levels = split_paths(names, paths)
        trees = {
            name: list(filter(None, (levels.get((separator, path)) for path in lists[name])))
            for name, separator in TREES.items()
            if name in lists
        }
        # By list and key.
        self.entries = {name: _by_key((each,) for each in texts) for name, texts in flat.items()}
        self.suggested: dict[str, dict[str, set[Levels]]] = {}
        for name, tree in trees.items():
            self.entries[name] = _by_key(each for each in tree if not is_internal(each))
            self.suggested[name] = _by_key(p for p in tree if p[0] == MACHINE_ROOT and p[1:])
        self.keywords = keywords = reconcile(names, paths)
        parents = {normal_form(name) for each in keywords for name in each.parents}
        # Lightroom repeats a keyword's parents as plain names.
        self.echoes = parents.difference(*(self.entries[name] for name in trees))
        self.keys = {normal_form(each.name) for each in keywords} - self.echoes
        self.recorded = {normal_form(name): name for name in map(clean, lists.get(REMOVED, ()))}

    def entries_of(self, name: str) -> Mapping[str, set[Levels]]:
        return self.entries.get(name, {})

    def was_stripped(self, before: "Imprint") -> bool:
        """An editor that saves a photo without any metadata says nothing about its keywords."""
        return bool(before.lists.get(EXIF)) and not any(self.lists.values())


def following(before: Lists, after: Lists) -> Lists:
    """What to compare the next reading with. An emptied list is kept, so that it is never new."""
    return {name: [] for name in before} | {name: list(after[name]) for name in after}


def part_of(photo: Path, name: str) -> str:
    """What a file is to a photo, in words that still hold when both are renamed."""
    if not name.lower().endswith(".xmp"):
        return name
    return "full sidecar" if name[:-4].lower().endswith(photo.suffix.lower()) else "short sidecar"


def touched(before: Imprint, after: Imprint) -> set[str]:
    """The keys of which any list says something else now."""
    return {
        key
        for name in {*before.entries, *after.entries}
        for key in {*before.entries_of(name), *after.entries_of(name)}
        if before.entries_of(name).get(key) != after.entries_of(name).get(key)
    }


def words_between(before: Imprint, after: Imprint, known: Set[str]) -> list[Word]:
    """A list that is new may only be a copy, so there the `known` keys count for nothing.

    Where lists disagree, the word that loses least prevails.
    """
    # An export takes a removed keyword out of these lists, so there it was typed again.
    retyped = after.keys & set(chain(*map(after.entries_of, (SUBJECT, *HIERARCHIES))))
    recorded = after.recorded.keys() - before.recorded.keys() - retyped
    words = chain(
        _on_suggestions(before, after),
        _deletions(before, after),
        (Word("recorded", key, after.recorded[key]) for key in recorded),
        _entries(before, after, known),
    )
    return list({word.key: word for word in words if word.key}.values())


def _entries(before: Imprint, after: Imprint, known: Set[str]) -> Iterator[Word]:
    typed, places = set(), defaultdict[str, list[Keyword]](list)
    names: dict[str, str] = {}
    plain = before.keys & before.entries_of(SUBJECT).keys()
    for name, entries in after.entries.items():
        earlier = before.entries_of(name)
        for key, paths in entries.items():
            if key not in after.keys or paths == earlier.get(key):
                continue
            if key not in earlier:
                # A program may only have filled its own list from the file's others.
                had = set(chain(*(each.get(key, ()) for each in before.entries.values())))
                if (name not in before.lists and key in known) or (key in plain and paths <= had):
                    continue
                typed.update({key} - plain)
            names[key] = min(paths)[-1]
            if name in TREES:
                places[key] += [Keyword(each[-1], each[:-1]) for each in sorted(paths)]
    for key, name in names.items():
        yield Word("typed" if key in typed else "moved", key, name, places[key])


def _deletions(before: Imprint, after: Imprint) -> Iterator[Word]:
    for name, entries in before.entries.items():
        left = after.entries_of(name)
        for key in (entries.keys() & before.keys) - left.keys():
            levels = min(entries[key])
            # Programs drop lists that they do not know, and some keep plain names out of this one.
            tidied = not (left and name in TREES) or (name == _LIGHTROOM and not levels[1:])
            if not (tidied and key in after.entries_of(SUBJECT)):
                yield Word("deleted", key, levels[-1], [Keyword(levels[-1], levels[:-1])])


def _on_suggestions(before: Imprint, after: Imprint) -> Iterator[Word]:
    mark = after.lists.get(EXPORTED)
    if mark and list(mark) != list(before.lists.get(EXPORTED, ())):
        return  # An export that this library knows nothing of has replaced them.
    for name, earlier in before.suggested.items():
        left = after.suggested.get(name, {})
        if left or name == _LIGHTROOM or not after.suggested.get(_LIGHTROOM):
            for key in earlier.keys() - left.keys():
                kind: Literal["declined", "cleared"]
                kind = "declined" if left or len(earlier) == 1 else "cleared"
                yield Word(kind, key, min(earlier[key])[-1])
    # Programs copy all suggestions into the plain names. It takes a person to copy only some.
    plain, lists = after.entries_of(SUBJECT), list(filter(None, after.suggested.values()))
    if not any(each.keys() <= plain.keys() for each in lists):
        for key in (set(chain(*lists)) & plain.keys()) - before.entries_of(SUBJECT).keys():
            yield Word("typed", key, min(plain[key])[-1])


def _by_key(paths: Iterable[Levels]) -> dict[str, set[Levels]]:
    return map_reduce(paths, lambda levels: normal_form(levels[-1]), reducefunc=set)
