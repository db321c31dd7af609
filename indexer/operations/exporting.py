"""Everything that is known of each photo, to take elsewhere."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from more_itertools import chunked

from indexer.access.browsing import Browser
from indexer.access.records import TaggedPhoto
from indexer.access.searching import Searcher
from indexer.catalog import details, items, owners, photos, trees
from indexer.catalog.database import Catalog
from indexer.catalog.details import PhotoDetails
from indexer.catalog.failures import printable
from indexer.catalog.photos import StoredPhoto
from indexer.catalog.trees import Tree
from indexer.library import Library
from indexer.reading.records import Keyword
from tagger.words.normal_forms import normal_form

_PHOTOS_AT_ONCE = 500
# A word that was added without a place is looked for on more photos than an edit has time for.
_WITNESSES = 500


@dataclass(frozen=True)
class Exported:
    tagged: TaggedPhoto
    # The file that is shown, then its RAW file or original.
    files: Sequence[Path]
    details: PhotoDetails
    keywords: Sequence[Keyword]
    dropped: Sequence[str]
    # The id and the address of an item whose original a site keeps.
    at_site: tuple[str, str] | None

    def row(self, *, suggestions: bool = True, possible: bool = True) -> dict[str, Any]:
        """A line of `tagrank export`, which is also a line of a manifest."""
        photo = self.tagged.photo
        parents = {normal_form(k.name): k.parents for k in reversed(self.keywords) if k.parents}
        tags = []
        for tag in self.tagged.tags:
            line = {"name": tag.name, "confidence": tag.confidence, "source": tag.source}
            if tag.source == "owner" and (found := parents.get(normal_form(tag.name))):
                line["parents"] = list(found)
            if tag.source == "owner" or (suggestions and (possible or tag.confident)):
                tags.append(line)
        id, path = self.at_site or (photo.id, str(self.files[0]))
        return {
            "id": id,
            "path": path,
            "name": photo.name,
            "alternate_of": None,
            "owner": photo.owner,
            "taken": photo.taken.isoformat() if photo.taken else None,
            "title": next(iter(self.details.titles), None),
            "width": photo.width,
            "height": photo.height,
            "batch": photo.batch,
            "shared": photo.shared,
            "damage": photo.damage,
            "tags": tags,
            "removed": self.tagged.removed,
            "dropped": list(self.dropped),
        }

    def rows(self, *, suggestions: bool = True, possible: bool = True) -> list[dict[str, Any]]:
        """One for each of its files."""
        row = self.row(suggestions=suggestions, possible=possible)
        others = ({"path": str(path), "name": printable(path.name)} for path in self.files[1:])
        return [row, *(row | other | {"alternate_of": row["path"]} for other in others)]


def export(
    library: Library, owner: str | None = None, query: str | None = None
) -> Iterator[Exported]:
    """The listed photos, or a query's confident matches, by rising id."""
    exporter = Exporter(library, owner)
    for ids in exporter.choose(query):
        yield from exporter.load(ids)


def listed_photos(catalog: Catalog, owner: str | None = None) -> Iterator[list[StoredPhoto]]:
    """One owner's or everybody's, a few in each transaction."""
    last = 0
    while True:
        with catalog.reading() as connection:
            rows = photos.listed_after(connection, last, _PHOTOS_AT_ONCE, owner)
        if not rows:
            return
        yield rows
        last = rows[-1].id


class Exporter:
    """Reads in short transactions."""

    def __init__(self, library: Library, owner: str | None) -> None:
        self.library = library
        with library.catalog.reading() as connection:
            self.owner = None if owner is None else owners.spelling(connection, owner)
        self._places: dict[tuple[str, str], Keyword | None] = {}

    def choose(self, query: str | None) -> Iterator[Sequence[int]]:
        if query is not None:
            pages = Searcher(self.library, None).search_all(query, sort="date")
            found = (hit.photo for results in pages for hit in results.hits)
            ids = sorted({each.id for each in found if self.owner in (None, each.owner)})
            yield from chunked(ids, _PHOTOS_AT_ONCE)
            return
        for rows in listed_photos(self.library.catalog, self.owner):
            yield [row.id for row in rows]

    def load(self, ids: Sequence[int]) -> list[Exported]:
        files = self.library.files
        with self.library.catalog.reading() as connection:
            rows = sorted(photos.load(connection, ids).values())
            said, facts = trees.load(connection, ids), details.load(connection, ids)
            tagged = Browser(self.library, None).tagged(connection, rows)
            sent = items.load(connection, [row.id for row in rows if row.item]).values()
        addresses = {each.photo_id: each.source for each in sent if each.source}
        self._find_places({row.id: row.owner for row in rows}, said)
        return [
            Exported(
                each,
                [
                    files.find_original(row) or each.photo.path,
                    *filter(files.has, facts[row.id].alternates),
                ],
                facts[row.id],
                self._keywords(row.owner, said[row.id]),
                said[row.id].dropped(),
                (row.item, addresses[row.id]) if row.item and row.id in addresses else None,
            )
            for row, each in zip(rows, tagged, strict=True)
        ]

    def _find_places(self, owners: Mapping[int, str], said: Mapping[int, Tree]) -> None:
        wanted = {(owners[id], key) for id in owners for key in said[id].unplaced()}
        for owner, key in wanted - self._places.keys():
            with self.library.catalog.reading() as connection:
                known = trees.known_places(connection, owner, [key], _WITNESSES)
            self._places[owner, key] = known.get(key)

    def _keywords(self, owner: str, tree: Tree) -> list[Keyword]:
        places = {key: self._places[owner, key] for key in tree.unplaced()}
        return [places.get(normal_form(each.name)) or each for each in tree.keywords]
