"""Photos one by one: their tags, their files and their batches."""

from collections.abc import Sequence
from dataclasses import replace
from mimetypes import guess_type
from pathlib import Path
from threading import BoundedSemaphore

from indexer.access.records import Batch, Details, File, Photo, Tag, TaggedPhoto
from indexer.access.viewing import Viewing
from indexer.catalog import (
    Connection,
    details,
    own_words,
    progress,
    rankings,
    spellings,
    statements,
    visible,
)
from indexer.catalog.details import PhotoDetails
from indexer.catalog.failures import printable
from indexer.catalog.photos import StoredPhoto
from indexer.catalog.visible import SeenBatch
from indexer.errors import NotFound
from indexer.photo_files import is_kept_by_site
from indexer.reading.records import UnreadableFile
from indexer.thumbnails import SHORTER_SIDE, Size
from tagger.ranking import RankedTag

# A page asks for many images at once, and each may be a large photo.
_decoding = BoundedSemaphore(2)


class Browser(Viewing):
    def photo(self, id: int) -> TaggedPhoto:
        with self.catalog.reading() as connection:
            return self.tagged(connection, [self.row(connection, id)])[0]

    def photos(self, ids: Sequence[int]) -> list[TaggedPhoto]:
        with self.catalog.reading() as connection:
            rows = self.rows(connection, ids)
            return self.tagged(connection, [rows[id] for id in dict.fromkeys(ids) if id in rows])

    def tagged(self, connection: Connection, rows: Sequence[StoredPhoto]) -> list[TaggedPhoto]:
        ids = [row.id for row in rows]
        lists, said = rankings.load(connection, ids), statements.load(connection, ids)
        chosen = own_words.choices(connection, {row.owner for row in rows})
        private = self.hidden_tags(connection, rows, lists)
        hidden = {r.id: private[r.id] | chosen[r.owner].repeated(said[r.id]) for r in rows}
        tags = {
            id: [tag for tag in lists.get(id, rankings.EMPTY).tags if tag.key not in hidden[id]]
            for id in ids
        }
        for id in ids:
            # A list is only so deep, but nothing that was typed may be left out.
            listed = {tag.key for tag in tags[id]} | hidden[id]
            unlisted = [key for key in statements.typed_keys(said[id]) if key not in listed]
            tags[id] += [RankedTag(key, 1.0, "owner") for key in unlisted]
        foreign = {row.id for row in rows if not self.owns(row.owner)}
        theirs = {tag.key for id in foreign for tag in tags[id]}
        known = spellings.known_to(connection, self.viewer, theirs)
        common = spellings.common(connection, {tag.key for id in ids for tag in tags[id]})
        own = spellings.by_owner(connection, {row.owner for row in rows})
        lenders = {tag.from_photo for id in ids for tag in tags[id] if tag.from_photo}
        visible_lenders = self.rows(connection, lenders)
        states, about = progress.states(connection, ids), details.load(connection, ids)
        seen = {row.id: self.details_seen(row, about[row.id]) for row in rows}
        called = {owner: own[owner] | chosen[owner].names for owner in {row.owner for row in rows}}

        def shown(row: StoredPhoto, tag: RankedTag) -> Tag:
            typed = said[row.id].get(tag.key)
            names = known if row.id in foreign else called[row.owner]
            name = typed.name if typed else names.get(tag.key) or common.get(tag.key)
            lender = tag.from_photo if tag.from_photo in visible_lenders else None
            return Tag(name or tag.key, tag.confidence, tag.source, tag.confident, lender)

        def removed(row: StoredPhoto) -> list[str]:
            wrong = statements.removed_keys(said[row.id]) - hidden[row.id]
            names = [said[row.id][key].name for key in wrong]
            return sorted(names) if self.owns(row.owner) else []

        return [
            TaggedPhoto(
                self.record(row),
                states[row.id],
                [shown(row, tag) for tag in tags[row.id]],
                removed(row),
                _details(seen[row.id]),
                _files(row, seen[row.id]),
            )
            for row in rows
        ]

    def is_own(self, id: int) -> bool:
        with self.catalog.reading() as connection:
            return self.owns(self.row(connection, id).owner)

    def original(self, id: int, number: int = 0) -> Photo:
        """With the path, the name and the type of one of its `files`."""
        with self.catalog.reading() as connection:
            row = self.row(connection, id)
            if number:
                seen = self.details_seen(row, details.load(connection, [id])[id])
                return self._alternate(row, seen, number)
        # Its owner may have saved anything there since, and has shared only this photo.
        foreign = not self.owns(row.owner)
        return replace(self.record(row), path=self._file(row, unchanged=foreign))

    def image(self, id: int, size: Size) -> bytes:
        """A reduced JPEG, made on first use. While the file is away, the thumbnail has to do."""
        from indexer.reading.pixels import load_pixels

        with self.catalog.reading() as connection:
            row = self.row(connection, id)
        files = self.library.files
        if jpeg := files.read_reduced(row.digest, size):
            return jpeg
        try:
            with _decoding, files.on_disk(self._file(row, unchanged=True)) as file:
                return files.keep_reduced(load_pixels(file, SHORTER_SIDE[size]), row.digest, size)
        except (NotFound, UnreadableFile) as error:
            if size != "thumbnail":
                return self.image(id, "thumbnail")
            raise NotFound(f"Photo {id} cannot be shown: {error}") from error

    def batch(self, id: int, *, even_if_empty: bool = False) -> Batch:
        with self.catalog.reading() as connection:
            found = visible.find_batch(connection, self.viewer, id, even_if_empty=even_if_empty)
        if found:
            return self._batch(found)
        raise NotFound(f"There is no batch {id}.")

    def batches(self, limit: int = 20, before: int | None = None) -> list[Batch]:
        with self.catalog.reading() as connection:
            return [*map(self._batch, visible.list_batches(connection, self.viewer, limit, before))]

    def trash(self, limit: int = 50, before: int | None = None) -> list[Photo]:
        with self.catalog.reading() as connection:
            return [*map(self.record, visible.list_trash(connection, self.viewer, limit, before))]

    def _alternate(self, row: StoredPhoto, seen: PhotoDetails, number: int) -> Photo:
        if not 0 < number <= len(seen.alternates):
            raise NotFound(f"Photo {row.id} has no file {number}.")
        path = seen.alternates[number - 1]
        name = printable(path.name)
        if not self.library.files.has(path):
            raise NotFound(f"The file {name} is missing. Is its drive plugged in?")
        media_type = guess_type(name)[0] or "application/octet-stream"
        return replace(self.record(row), path=path, name=name, media_type=media_type)

    def _file(self, row: StoredPhoto, *, unchanged: bool) -> Path:
        if path := self.library.files.find_original(row, unchanged=unchanged):
            return path
        if unchanged and self.library.files.find_original(row):
            raise NotFound(f"The file of photo {row.id} has changed since it was added.")
        if is_kept_by_site(row.path):
            raise NotFound(f"The original of photo {row.id} is kept by its site.")
        if row.standing == "missing":
            raise NotFound(f"The file of photo {row.id} was deleted from its folder.")
        raise NotFound(f"The file of photo {row.id} is missing. Is its drive plugged in?")

    def _batch(self, seen: SeenBatch) -> Batch:
        covers = list(map(self.record, seen.covers))
        # Only its owner learns the name of a folder.
        is_private = seen.origin.startswith("folder:") and not self.owns(seen.owner)
        title = "Undated photos" if is_private else seen.title
        return Batch(seen.id, seen.owner, title, seen.size, seen.shared_size, covers)


def _details(seen: PhotoDetails) -> Details:
    return Details(
        title=next(iter(seen.titles), None),
        caption=next(iter(seen.captions), None),
        places=seen.places,
        camera=seen.camera,
        rating=seen.rating,
        precision=seen.precision,
        position=seen.position,
        nearby=seen.nearby,
        folders=seen.folders,
    )


def _files(row: StoredPhoto, seen: PhotoDetails) -> list[File]:
    if is_kept_by_site(row.path):
        return []
    names = [row.name, *(printable(path.name) for path in seen.alternates)]
    return [File(number, name) for number, name in enumerate(names)]
