"""Everything that is known of each photo, to take elsewhere."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from indexer.access.browsing import Browser
from indexer.access.records import TaggedPhoto
from indexer.catalog import owners, photos, sources, verdicts
from indexer.library import Library
from indexer.reading.records import Keyword
from tagger.words.normal_forms import normal_form
from tagger.words.restraint import FILLER
from tagger.words.vocabulary import twins

_PHOTOS_AT_ONCE = 500


@dataclass(frozen=True)
class Exported:
    tagged: TaggedPhoto
    path: Path
    # The keywords of its files, which know their parents.
    keywords: Sequence[Keyword]
    dropped: Sequence[str]

    def row(self, *, possible: bool = True) -> dict[str, Any]:
        """A line of `tagrank export`, which is also a line of a manifest."""
        photo = self.tagged.photo
        parents = {normal_form(each.name): each.parents for each in self.keywords if each.parents}
        tags = []
        for tag in self.tagged.tags:
            line = {"name": tag.name, "confidence": tag.confidence, "source": tag.source}
            if tag.source == "owner" and (found := parents.get(normal_form(tag.name))):
                line["parents"] = list(found)
            if possible or tag.confident:
                tags.append(line)
        return {
            "id": photo.id,
            "path": str(self.path),
            "name": photo.name,
            "owner": photo.owner,
            "taken": photo.taken.isoformat() if photo.taken else None,
            "width": photo.width,
            "height": photo.height,
            "batch": photo.batch,
            "shared": photo.shared,
            "damage": photo.damage,
            "tags": tags,
            "removed": self.tagged.removed,
            "dropped": list(self.dropped),
        }

    def typed(self) -> list[Keyword]:
        """The owner's tags. One that is only there as a parent is left to its children."""
        names = {
            normal_form(tag.name): tag.name for tag in self.tagged.tags if tag.source == "owner"
        }
        kept = [each for each in self.keywords if normal_form(each.name) in names]
        covered = {normal_form(name) for each in kept for name in (each.name, *each.parents)}
        from_files = [Keyword(names[normal_form(each.name)], each.parents) for each in kept]
        others = [Keyword(name) for key, name in names.items() if key not in covered]
        return list(dict.fromkeys([*from_files, *others]))

    def inferred(self) -> list[str]:
        """Those that are worth writing into a file."""
        names = [tag.name for tag in self.tagged.tags if tag.confident and tag.source != "owner"]
        return [name for name in names if twins(normal_form(name))[0] not in FILLER]


def export(library: Library, owner: str | None = None) -> Iterator[Exported]:
    """The listed photos by rising id, read in short transactions."""
    browser, last = Browser(library, None), 0
    if owner is not None:
        with library.catalog.reading() as connection:
            owner = owners.spelling(connection, owner)
    while True:
        with library.catalog.reading() as connection:
            rows = photos.listed_after(connection, last, _PHOTOS_AT_ONCE, owner)
            ids = [row.id for row in rows]
            keywords = sources.load_keywords(connection, ids)
            given = verdicts.by_photo(connection, ids)
            tagged = browser.tagged(connection, rows)
        if not rows:
            return
        for row, each in zip(rows, tagged, strict=True):
            dropped = [said.name for said in given[row.id].values() if said.verdict == "dropped"]
            path = library.files.find_original(row) or each.photo.path
            yield Exported(each, path, keywords[row.id], dropped)
        last = ids[-1]


class SidecarTags(NamedTuple):
    typed: list[Keyword]
    inferred: list[str]
    removed: Sequence[str]
    dropped: Sequence[str]


def by_file(exported: Iterable[Exported]) -> dict[Path, dict[str, SidecarTags]]:
    """Each file's tags, by owner."""
    files: dict[Path, dict[str, SidecarTags]] = {}
    for photo in exported:
        tags = SidecarTags(photo.typed(), photo.inferred(), photo.tagged.removed, photo.dropped)
        files.setdefault(photo.path, {})[photo.tagged.photo.owner] = tags
    return files
