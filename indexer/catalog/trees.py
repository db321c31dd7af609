"""A photo's keywords with their parents, and how adding and renaming keep them in their tree."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from more_itertools import map_reduce
from sqlalchemy import Connection, bindparam, select, union

from indexer.catalog import own_words, photos, sources, verdicts
from indexer.catalog.tables import statements
from indexer.catalog.verdicts import Verdict, Verdicts
from indexer.reading.keywords import Levels, typed_levels, unite
from indexer.reading.records import Keyword
from tagger.words.normal_forms import normal_form

# A word's place is looked for on so many of its first photos, and as many of its latest.
_WITNESSES = 10

_tagged = select(statements.c.photo_id).filter_by(
    owner=bindparam("owner"), key=bindparam("key"), present=True
)
_ends = [
    _tagged.order_by(order).limit(bindparam("most")).subquery()
    for order in (statements.c.version, statements.c.version.desc())
]
_witnesses = union(*map(select, _ends)).subquery()
# Most photos have only flat keywords, and need not be loaded to find that out.
_with_parents = select(_witnesses).where(
    verdicts.has_parents(_witnesses.c.photo_id) | sources.has_parents(_witnesses.c.photo_id)
)


class Tree:
    """What one photo's files say, overridden by its verdicts."""

    def __init__(self, in_files: Sequence[Keyword], given: Mapping[str, Verdict]) -> None:
        self.in_files, self.given = in_files, given
        self.keywords = unite(self._standing())

    def places_of(self, key: str) -> list[Keyword]:
        """Where the photo has this word itself, and not only a child of it."""
        return [each for each in self.keywords if normal_form(each.name) == key]

    def unplaced(self) -> set[str]:
        """The words that were added in Tagrank before any place was known for them."""
        added = {key for key, v in self.given.items() if v.verdict == "added" and not v.parents}
        return added - {normal_form(each.name) for each in self.in_files} if added else added

    def dropped(self) -> list[str]:
        """Except those that are a parent again."""
        dropped = [
            (key, each.name) for key, each in self.given.items() if each.verdict == "dropped"
        ]
        return [name for key, name in dropped if not self.has_children(key)]

    def has_children(self, key: str) -> bool:
        return any(key in map(normal_form, each.parents) for each in self.keywords)

    def given_also(self, key: str, verdict: Verdict | None) -> "Tree":
        """With another verdict on one tag, or with none."""
        given = {**self.given, key: verdict}
        return Tree(self.in_files, {key: each for key, each in given.items() if each})

    def said(self) -> dict[str, tuple[str, bool]]:
        """Each tag's name, and whether it is present. A parent finds its children."""
        names = [each.name for each in self.keywords]
        names += [name for each in self.keywords for name in each.parents]
        said: dict[str, tuple[str, bool]] = {}
        for name in names:
            if key := normal_form(name):
                said.setdefault(key, (name, True))
        for key, each in self.given.items():
            if each.verdict in ("removed", "outdated"):
                said[key] = each.name, False
        return said

    def _standing(self) -> Iterator[Keyword]:
        dropped = {key for key, each in self.given.items() if each.verdict == "dropped"}
        in_files = map_reduce(self.in_files, lambda each: normal_form(each.name))
        for key in {**in_files, **self.given}:
            verdict, places = self.given.get(key), in_files.get(key, [])
            if dropped:
                places = _avoiding(places, dropped)
            if verdict is None:
                yield from places
            elif verdict.verdict == "added":
                places = verdict.places or places or [Keyword(verdict.name)]
                yield from (Keyword(verdict.name, each.parents) for each in places)


def load(connection: Connection, ids: Collection[int]) -> dict[int, Tree]:
    keywords, given = sources.load_keywords(connection, ids), verdicts.by_photo(connection, ids)
    return {id: Tree(keywords[id], given[id]) for id in ids}


def stated(connection: Connection, ids: Collection[int]) -> dict[int, dict[str, tuple[str, bool]]]:
    """What is said of an owner's own name for a built-in word is said of that word too."""
    found = load(connection, ids)
    said = {id: tree.said() for id, tree in found.items()}
    for id, chosen in own_words.choices_by_photo(connection, ids).items():
        outdated = {key for key, each in found[id].given.items() if each.verdict == "outdated"}
        for key, statement in chosen.implied(said[id]).items():
            if key not in said[id] or key in outdated:
                said[id][key] = statement
    return said


def known_places(
    connection: Connection, owner: str, keys: Collection[str], witnesses: int = _WITNESSES
) -> dict[str, Keyword]:
    """Where words stand below a parent: on the owner's photos, or else in their list."""
    return _known(connection, owner, keys, witnesses, None)


def placed(connection: Connection, wanted: Verdicts) -> dict[tuple[int, str], Verdict | None]:
    """Verdicts as they were typed, with a path taken apart, and a known word in its place."""
    ids = {id for id, _ in wanted}
    if not ids:
        return {}
    found, owners = load(connection, ids), _owners(connection, ids)
    plain = defaultdict(set)
    for (id, key), each in wanted.items():
        if each and each.verdict == "added" and not _has_place(found[id], key):
            plain[owners.get(id, "")].add(key)
    known = {owner: known_places(connection, owner, keys) for owner, keys in plain.items()}
    result: dict[tuple[int, str], Verdict | None] = {}
    for (id, key), each in wanted.items():
        place = known.get(owners.get(id, ""), {}).get(key)
        given = _placed(found[id], key, each, place) if each else {key: None}
        result |= {(id, tag): verdict for tag, verdict in given.items()}
    return result


def renamed(connection: Connection, ids: Collection[int], old: str, name: str) -> Verdicts:
    """What was said of the old name passes to the new one, unless that has the opposite verdict.

    The keyword stays where it is, with its children. It moves if the new name is a path, or has
    a place of its own.
    """
    levels = typed_levels(name)
    new, owners = normal_form(levels[-1]), _owners(connection, ids)
    places = dict.fromkeys(owners.values(), levels)
    if len(levels) == 1 and new != old:
        for owner in places:
            if known := _known(connection, owner, [new], _WITNESSES, old).get(new):
                places[owner] = (*known.parents, levels[-1])
    return {
        (id, key): verdict
        for id, tree in load(connection, owners).items()
        for key, verdict in _renamed(tree, old, places[owners[id]]).items()
    }


def _avoiding(places: Sequence[Keyword], dropped: Collection[str]) -> list[Keyword]:
    """A path through a dropped parent yields to any other, or else closes the gap."""
    closed = [
        Keyword(each.name, tuple(name for name in each.parents if normal_form(name) not in dropped))
        for each in places
    ]
    return [each for each in closed if each.parents and each in places] or closed


def _has_place(tree: Tree, key: str) -> bool:
    """Also one that it had before it was removed."""
    in_files = any(normal_form(each.name) == key for each in tree.in_files)
    return in_files or bool(key in tree.given and tree.given[key].parents)


def _placed(tree: Tree, key: str, verdict: Verdict, known: Keyword | None) -> dict[str, Verdict]:
    # Another program may have put a bar into a name.
    is_literal = key in tree.given or _has_place(tree, key)
    *parents, name = (verdict.name,) if is_literal else typed_levels(verdict.name)
    key = normal_form(name)
    if verdict.verdict != "added" or not parents:
        if verdict.verdict == "added" and known and not _has_place(tree, key):
            return {key: Verdict.adding(known.name, [known])}
        earlier = tree.given[key].parents if key in tree.given else ""
        return {key: Verdict(name, verdict.verdict, earlier)}
    places = [each for each in tree.places_of(key) if each.parents]
    wrong = {tag for tag, (_, present) in tree.said().items() if not present}
    given = {
        normal_form(each.name): Verdict.adding(each.name, [each])
        for each in _branches([Keyword(name, tuple(parents))])
        if normal_form(each.name) in wrong
    }
    return given | {key: Verdict.adding(name, [*places, Keyword(name, tuple(parents))])}


def _renamed(tree: Tree, old: str, levels: Levels) -> dict[str, Verdict]:
    """An outdated rejection went along with its tag, and says nothing of the next to bear the name.

    Otherwise a renaming could not be reversed, nor two names swapped.
    """
    outdated = {key for key, each in tree.given.items() if each.verdict == "outdated"}
    said = {key: each for key, each in tree.said().items() if key not in outdated}
    if old not in said:
        return {}
    (former, present), new = said[old], normal_form(levels[-1])
    wanted = {} if old == new else {old: Verdict(former, "dropped" if present else "outdated")}
    if new in outdated:
        wanted[new] = Verdict(levels[-1], "dropped")

    moved = {each: _moved(each, old, levels) for each in tree.keywords}
    changed = {normal_form(after.name) for each, after in moved.items() if _passes(each, old)}
    by_key = map_reduce(moved.values(), lambda each: normal_form(each.name))
    for key in changed:
        name = levels[-1] if key == new else by_key[key][0].name
        wanted[key] = Verdict.adding(name, unite(by_key[key]))
    if new in said and said[new][1] != present:
        wanted.pop(new, None)
    elif not present:
        wanted[new] = Verdict(levels[-1], "removed")
    return wanted


def _passes(keyword: Keyword, key: str) -> bool:
    return key in map(normal_form, (*keyword.parents, keyword.name))


def _moved(keyword: Keyword, old: str, levels: Levels) -> Keyword:
    path = [*keyword.parents, keyword.name]
    keys = list(map(normal_form, path))
    if old not in keys:
        return keyword
    at = keys.index(old)
    below = [levels[-1] if normal_form(name) == old else name for name in path[at + 1 :]]
    *parents, name = [*levels, *below] if len(levels) > 1 else [*path[:at], *levels, *below]
    return Keyword(name, tuple(parents))


def _known(
    connection: Connection, owner: str, keys: Collection[str], most: int, renaming: str | None
) -> dict[str, Keyword]:
    """The photos that a renaming has reached already are no witnesses for the rest of it."""
    ids = {
        id
        for key in keys
        for id in connection.scalars(_with_parents, {"owner": owner, "key": key, "most": most})
    }
    seen = Counter(
        place
        for _, tree in sorted(load(connection, ids).items())
        if renaming not in tree.given
        for place in _branches(tree.keywords)
        if place.parents and normal_form(place.name) in keys
    )
    known = {normal_form(place.name): place for place, _ in reversed(seen.most_common())}
    return own_words.listed_places(connection, owner, set(keys) - known.keys()) | known


def _branches(keywords: Iterable[Keyword]) -> Iterator[Keyword]:
    """Each keyword, and each of its parents in its own place."""
    for each in keywords:
        yield from (Keyword(name, each.parents[:depth]) for depth, name in enumerate(each.parents))
        yield each


def _owners(connection: Connection, ids: Iterable[int]) -> dict[int, str]:
    return {id: photo.owner for id, photo in photos.load(connection, ids).items()}
