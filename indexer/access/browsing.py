"""Photos one by one: their tags, their files and their batches."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import BoundedSemaphore

from sqlalchemy import Connection, func, select

from indexer.access.records import Batch, Photo, State, Tag, TaggedPhoto
from indexer.access.spelling import Speller
from indexer.access.viewing import Viewing
from indexer.catalog import rankings, statements, tables, words
from indexer.catalog.consent import SHARED
from indexer.catalog.jobs import Stage, set_aside
from indexer.catalog.sql import AnyRow, AnySelect, select_among
from indexer.catalog.tables import batches, failures, jobs, photos
from indexer.errors import NotFound
from indexer.originals import find_original
from indexer.reading.records import UnreadableFile
from indexer.thumbnails import SHORTER_SIDE, Size, reduced_jpeg, thumbnail_path
from tagger.ranking import RankedTag

_COVERS = 3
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

    def tagged(self, connection: Connection, rows: Sequence[AnyRow]) -> list[TaggedPhoto]:
        ids = [row.id for row in rows]
        lists, said = rankings.load(connection, ids), statements.load(connection, ids)
        hidden = self.hidden_tags(connection, rows, lists)
        tags = {
            id: [tag for tag in lists.get(id, rankings.EMPTY).tags if tag.key not in hidden[id]]
            for id in ids
        }
        for id in ids:
            # A list is only so deep, but nothing that was typed may be left out.
            listed = {tag.key for tag in tags[id]}
            unlisted = [key for key in statements.typed_keys(said[id]) if key not in listed]
            tags[id] += [RankedTag(key, 1.0, "owner") for key in unlisted]
        foreign = {row.id for row in rows if self.viewer not in (None, row.owner)}
        theirs = {tag.key for id in foreign for tag in tags[id]}
        known = Speller(self.library, self.viewer).known_names(connection, theirs)
        common = words.common_spellings(connection, {tag.key for id in ids for tag in tags[id]})
        own = words.spellings(connection, {row.owner for row in rows})
        lenders = {tag.from_photo for id in ids for tag in tags[id] if tag.from_photo}
        visible_lenders = self.rows(connection, lenders)
        states = _states(connection, ids)

        def shown(row: AnyRow, tag: RankedTag) -> Tag:
            typed = said[row.id].get(tag.key)
            spellings = known if row.id in foreign else own[row.owner]
            name = typed.name if typed else spellings.get(tag.key) or common.get(tag.key)
            lender = tag.from_photo if tag.from_photo in visible_lenders else None
            return Tag(name or tag.key, tag.confidence, tag.source, tag.confident, lender)

        def removed(row: AnyRow) -> list[str]:
            names = [name for name, present in said[row.id].values() if not present]
            return sorted(names) if self.viewer in (None, row.owner) else []

        return [
            TaggedPhoto(
                self.record(row),
                states[row.id],
                [shown(row, tag) for tag in tags[row.id]],
                removed(row),
            )
            for row in rows
        ]

    def original(self, id: int) -> Photo:
        with self.catalog.reading() as connection:
            row = self.row(connection, id)
        # Its owner may have saved anything there since, and has shared only this photo.
        foreign = self.viewer not in (None, row.owner)
        return replace(self.record(row), path=self._file(row, unchanged=foreign))

    def image(self, id: int, size: Size) -> bytes:
        """A reduced JPEG, made on first use. While the file is away, the thumbnail has to do."""
        from indexer.reading.pixels import load_pixels

        with self.catalog.reading() as connection:
            row = self.row(connection, id)
        path = thumbnail_path(self.library.settings.library, row.digest, size)
        with suppress(OSError):
            return path.read_bytes()
        try:
            with _decoding:
                file = self._file(row, unchanged=True)
                return reduced_jpeg(load_pixels(file, SHORTER_SIDE[size]), path, size)
        except (NotFound, UnreadableFile) as error:
            if size != "thumbnail":
                return self.image(id, "thumbnail")
            raise NotFound(f"Photo {id} cannot be shown: {error}") from error

    def batch(self, id: int, *, even_if_empty: bool = False) -> Batch:
        if found := self._batches(select(batches).filter_by(id=id), 0 if even_if_empty else 1):
            return found[0]
        raise NotFound(f"There is no batch {id}.")

    def batches(self, limit: int = 20, before: int | None = None) -> list[Batch]:
        query = select(batches).order_by(batches.c.id.desc()).limit(limit)
        return self._batches(query if before is None else query.where(batches.c.id < before))

    def trash(self, limit: int = 50, before: int | None = None) -> list[Photo]:
        query = self.visible_photos().where(self.owns(photos.c.owner))
        query = query.where(photos.c.standing == "trashed").order_by(photos.c.id.desc())
        query = query if before is None else query.where(photos.c.id < before)
        with self.catalog.reading() as connection:
            return [self.record(row) for row in connection.execute(query.limit(limit))]

    def _file(self, row: AnyRow, *, unchanged: bool) -> Path:
        if path := find_original(self.library, row, unchanged=unchanged):
            return path
        if unchanged and find_original(self.library, row):
            raise NotFound(f"The file of photo {row.id} has changed since it was added.")
        raise NotFound(f"The file of photo {row.id} is missing. Is its drive plugged in?")

    def _batches(self, query: AnySelect, least: int = 1) -> list[Batch]:
        listed = photos.c.standing == "listed"
        members = select(func.count()).where(photos.c.batch_id == batches.c.id, listed)
        size = members.where(self.owns(photos.c.owner) | SHARED).scalar_subquery()
        shared = members.where(SHARED).scalar_subquery()
        query = query.add_columns(size.label("size"), shared.label("shared"))
        covers = self.visible_photos().where(listed).order_by(photos.c.id).limit(_COVERS)
        with self.catalog.reading() as connection:
            found = connection.execute(query.where(self.sees_batch(), size >= least))
            return [
                Batch(
                    row.id,
                    row.owner,
                    row.title,
                    row.size,
                    row.shared,
                    [*map(self.record, connection.execute(covers.filter_by(batch_id=row.id)))],
                )
                for row in found.all()
            ]


def _states(connection: Connection, ids: Sequence[int]) -> dict[int, State]:
    lists = tables.rankings
    inferred = select(lists.c.photo_id).where(lists.c.inferred)
    stuck = select(jobs.c.subject).where(jobs.c.stage == Stage.ENCODE, set_aside())
    tagged = {id for (id,) in select_among(connection, inferred, lists.c.photo_id, ids)}
    untagged = set(ids) - tagged
    failed = {
        int(id)
        for query, column, values in (
            (select(failures.c.photo_id), failures.c.photo_id, untagged),
            (stuck, jobs.c.subject, map(str, untagged)),
        )
        for (id,) in select_among(connection, query, column, values)
    }
    return {id: "tagged" if id in tagged else "failed" if id in failed else "waiting" for id in ids}
