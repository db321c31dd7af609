"""Makes a person's latest word win, whether they said it in Tagrank or in one of a photo's files.

A source keeps its files' lists as they were last read or exported. What differs at the next
reading was said by a person, and overrides the other files and any older verdict.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from indexer.catalog import Connection, photos, sources, trees, verdicts
from indexer.catalog.sources import Source
from indexer.catalog.trees import Tree
from indexer.catalog.verdicts import Verdict
from indexer.names import MAX_NAME_LENGTH
from indexer.photo_files import PhotoFiles, is_there
from indexer.reading.formats import folded
from indexer.reading.imprints import (
    EXIF,
    Imprint,
    Lists,
    Word,
    following,
    part_of,
    touched,
    words_between,
)
from indexer.reading.keywords import unite
from indexer.reading.records import Description, Keyword
from tagger.words.normal_forms import normal_form

_BLANK = Imprint({})


class _Heard(NamedTuple):
    at: float
    word: Word


class Hearing:
    """Works inside one write transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._heard: defaultdict[int, list[_Heard]] = defaultdict(list)

    def of_file(self, file: Source, described: Description, earlier: Source | None) -> Source:
        """The source to store for a file that was read, with its keywords and imprints."""
        says_nothing = not earlier and set(chain(*described.keyword_lists.values())) <= {EXIF}
        others = [] if says_nothing else sources.of_photo(self._connection, file.photo_id)
        earlier = earlier or _before_renaming(file, others)
        stored: Mapping[str, Lists] = (earlier.imprints if earlier else None) or {}
        names = {part_of(file.path, name): name for name in described.keyword_lists}
        before = {part: Imprint(lists) for part, lists in stored.items()}
        after = {part: Imprint(described.keyword_lists[name]) for part, name in names.items()}
        lost = {part for part in before if part not in after and described.complete}
        lost |= {part for part in after if after[part].was_stripped(before.get(part, _BLANK))}

        known = _known([*others, *filter(None, [earlier])]) if after.keys() - before else set()
        known.update(*(each.recorded for each in after.values()))
        # The first format kept no imprints, so its exports cannot be told from a person's words.
        is_upgrade = earlier is not None and earlier.imprints is None
        if is_upgrade:
            known.update(verdicts.by_photo(self._connection, [file.photo_id])[file.photo_id])
        readable = {normal_form(each.name) for each in described.keywords}
        changed: set[str] = set()
        for part in after.keys() - lost:
            was = before.get(part, _BLANK)
            changed |= touched(was, after[part])
            words = words_between(was, after[part], was.keys if part in before else known)
            # Neither a garbled copy of a keyword, nor one that is past the limits.
            unreadable = after[part].keys - readable
            words = [each for each in words if each.key not in unreadable]
            if is_upgrade:
                words = [each for each in words if each.kind != "recorded"]
            elif not (others or earlier):
                words = [each for each in words if each.kind == "recorded"]
            self._hear(file.photo_id, file.path.parent / (names[part] or file.path.name), words)

        echoes = set(chain(*(each.echoes for each in after.values())))
        echoes = echoes.difference(*(each.keys for each in after.values()))
        keywords = [each for each in file.keywords if normal_form(each[0]) not in echoes]
        if earlier and earlier.signature and stored and not lost:
            # What an export wrote into a sidecar, or took out, is not what the file says.
            keywords = [each for each in keywords if normal_form(each[0]) in changed]
            keywords += [each for each in earlier.keywords if normal_form(each[0]) not in changed]
        imprints = {part: lists for part, lists in stored.items() if part not in lost}
        imprints |= {p: following(stored.get(p, {}), each.lists) for p, each in after.items()}
        return file._replace(keywords=keywords, imprints=imprints)

    def of_row(self, row: Source) -> Source:
        """The same for a manifest's row. An export's rows repeat the parents as plain names."""
        others = sources.of_photo(self._connection, row.photo_id)
        known = _known([each for each in others if each.location == row.location] or others)
        words = [Word("typed", normal_form(name), name) for name, *_ in row.keywords]
        if row.manifest and others:
            self._hear(row.photo_id, row.manifest, [w for w in words if w.key not in known])
        parents = {normal_form(name) for _, *above in row.keywords for name in above}
        keywords = [k for k in row.keywords if k[1:] or normal_form(k[0]) not in parents]
        return row._replace(keywords=keywords)

    def hand_over(self, former_id: int, photo_id: int) -> None:
        """What was said of one photo holds for the one that its files become."""
        verdicts.copy(self._connection, former_id, photo_id)
        self._heard[photo_id] += self._heard.get(former_id, ())

    def conclude(self) -> None:
        """Turn what was heard into verdicts, once the sources are stored."""
        connection, heard = self._connection, self._heard
        ids = photos.load(connection, heard).keys()
        times = verdicts.times(connection, ids)
        for id, tree in trees.load(connection, ids).items():
            for at, word in sorted(heard[id], key=_in_order):
                if at < times.get((id, word.key), 0):
                    continue
                verdict = _verdict(tree, word)
                if verdict != tree.given.get(word.key):
                    verdicts.write(connection, {(id, word.key): verdict}, at)
                    tree = tree.given_also(word.key, verdict)
        heard.clear()

    def _hear(self, photo_id: int, file: Path, words: Sequence[Word]) -> None:
        if words := [each for each in words if each.key and len(each.name) <= MAX_NAME_LENGTH]:
            at = _last_changed(file)
            self._heard[photo_id] += [_Heard(at, word) for word in words]


def note_export(
    connection: Connection, photo_id: int, files: PhotoFiles, sidecar: Path, lists: Lists
) -> None:
    """What an export wrote is nobody's word. A RAW file and its JPEG may both read the sidecar."""
    for source in sources.of_photo(connection, photo_id):
        path = files.locate(source.path)
        subjects = (folded(path.name), folded(path.stem))
        if source.manifest or path.parent != sidecar.parent or folded(sidecar.stem) not in subjects:
            continue
        if source.imprints is not None:
            part = part_of(path, sidecar.name)
            imprints = source.imprints | {part: following(source.imprints.get(part, {}), lists)}
            sources.store(connection, [source._replace(imprints=imprints)])


def _before_renaming(file: Source, others: Iterable[Source]) -> Source | None:
    """One in the same folder that is gone. Elsewhere, it may be a copy on an unplugged drive."""
    for each in others:
        alike = (each.path.parent, each.path.suffix) == (file.path.parent, file.path.suffix)
        if alike and each.imprints and each.path.is_absolute() and not is_there(each.path):
            return each
    return None


def _known(given: Iterable[Source]) -> set[str]:
    keys: set[str] = set()
    for each in given:
        keys.update(normal_form(name) for name, *_ in each.keywords)
        for imprint in map(Imprint, (each.imprints or {}).values()):
            keys.update(imprint.keys, imprint.recorded)
    return keys


def _last_changed(file: Path) -> float:
    """Tagging tools can restore a file's mtime, but not its ctime."""
    try:
        status = file.stat()
    except OSError:
        return 0
    return max(status.st_mtime, status.st_ctime)


def _in_order(heard: _Heard) -> tuple[float, bool, int]:
    """Of what was said at once, children go before their parents, and suggestions last."""
    depth = max((len(each.parents) for each in heard.word.places), default=0)
    return heard.at, heard.word.kind in ("declined", "cleared"), -depth


def _verdict(tree: Tree, word: Word) -> Verdict | None:
    """The verdict with which the photo's keywords follow this word."""
    kind, key, name, _ = word
    given, bare = tree.given.get(key), tree.given_also(key, None)
    withdrawn = given is not None and given.verdict != "added"
    if kind == "typed" or (kind == "moved" and not withdrawn):
        places = word.places or tree.places_of(key) or bare.places_of(key) or [Keyword(name)]
        wanted = unite(Keyword(name, each.parents) for each in places)
        if set(wanted) == set(tree.places_of(key)):
            return given
        return None if set(wanted) == set(bare.places_of(key)) else Verdict.adding(name, wanted)
    if withdrawn:
        return given
    if kind == "deleted":
        return None if bare.has_children(key) else Verdict(name, "dropped")
    if given or (kind != "recorded" and key in tree.said()):
        return given
    return Verdict(name, "dropped" if kind == "cleared" else "removed")
