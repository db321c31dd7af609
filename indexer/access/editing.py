"""Correcting tags, deleting photos and sharing batches. Only an owner may."""

import time
from collections.abc import Collection, Iterable
from itertools import product
from pathlib import Path
from typing import Literal, get_args

from more_itertools import chunked
from sqlalchemy import Connection, select

from indexer.access.records import Edit
from indexer.access.viewing import Viewing
from indexer.catalog import rankings, standing, statements, tables, verdicts, words
from indexer.catalog.jobs import Urgency
from indexer.catalog.sql import AnyRow, AnySelect
from indexer.catalog.statements import Said, Statement
from indexer.catalog.tables import batches, edits, photos, sources
from indexer.catalog.verdicts import Verdict, Verdicts
from indexer.errors import Forbidden, NotFound, Refused
from indexer.names import MAX_TAGS_A_PHOTO, one_tag, tag_names
from indexer.pipeline.indexing import show_now
from indexer.thumbnails import Size, thumbnail_path

MAX_PHOTOS = 1000
MAX_CORRECTIONS = 20_000
_UNDO_SECONDS = 7 * 24 * 3600
# A long edit takes several transactions, so that it does not keep other writers waiting.
_CORRECTIONS_AT_ONCE = 2000


class Editor(Viewing):
    def tag(
        self, ids: Collection[int], *, add: Iterable[str] = (), remove: Iterable[str] = ()
    ) -> Edit:
        added, removed = tag_names(add), tag_names(remove)
        if both := added.keys() & removed.keys():
            raise Refused(f"{added[both.pop()]} cannot be both added and removed.")
        if not (added or removed):
            raise Refused("Name a tag to add or to remove.")
        if len(_bounded(ids)) * (len(added) + len(removed)) > MAX_CORRECTIONS:
            raise Refused(f"One edit can make {MAX_CORRECTIONS:,} corrections at most.")
        said = {key: Verdict(name, "added") for key, name in added.items()}
        said |= {key: Verdict(name, "removed") for key, name in removed.items()}

        with self.catalog.writing() as connection:
            self.own_rows(connection, ids)
            for id, before in statements.load(connection, ids).items():
                typed = set(statements.typed_keys(before))
                if len((typed - removed.keys()) | added.keys()) > max(MAX_TAGS_A_PHOTO, len(typed)):
                    raise Refused(f"Photo {id} can have {MAX_TAGS_A_PHOTO} tags at most.")
            wanted = {(id, key): verdict for id in ids for key, verdict in said.items()}
            edit = self._remember(connection, wanted)
            verdicts.store(connection, wanted)
        show_now(self.library, ids)
        return edit

    def rename(self, old: str, new: str) -> Edit:
        """Rename a tag on all the viewer's photos. If the new one exists, the two merge."""
        (old_key, _), (new_key, new_name) = one_tag(old), one_tag(new)
        with self.catalog.writing() as connection:
            trashed = statements.combine(connection, connection.scalars(self._trashed()).all())
            said = self._said_of(connection, old_key, trashed)
            if not any(present for _, present in said.values()):
                raise NotFound(f"You have not typed {old} on any photo.")
            common = words.common_spellings(connection, [new_key])
            merging = common or self._said_of(connection, new_key, trashed)
            wanted: dict[tuple[int, str], Verdict] = {}
            for id, (name, present) in said.items():
                if present:
                    wanted[id, old_key] = Verdict(name, "dropped")
                    wanted[id, new_key] = Verdict(new_name, "added")
                elif not merging:  # "Not a puppy" does not mean "not a dog".
                    wanted[id, new_key] = Verdict(new_name, "removed")
            before = verdicts.load(connection, {id for id, _ in wanted})
            edit = self._remember(connection, wanted)
        self._replace(before, wanted)
        return edit

    def undo(self, edit_id: int) -> None:
        """Take an edit back, except where a later one has overruled it."""
        with self.catalog.reading() as connection:
            own = select(edits).where(edits.c.id == edit_id, self.owns(edits.c.editor))
            edit = connection.execute(own).first()
        if edit is None:
            raise NotFound(f"There is no edit {edit_id} to undo.")
        made = {(id, key): Verdict(*after) for id, key, _, after in edit.replaced}
        former = {(id, key): before and Verdict(*before) for id, key, before, _ in edit.replaced}
        self._replace(made, former)
        with self.catalog.writing() as connection:
            connection.execute(edits.delete().filter_by(id=edit_id))

    def trash(self, ids: Collection[int]) -> None:
        self._move(ids, "trashed")

    def restore(self, ids: Collection[int]) -> None:
        self._move(ids, "listed")

    def empty_trash(self) -> int:
        """Erase the uploads in the trash. A folder's photos stay there, or they would return."""
        folder, erased, last = self.library.settings.library, 0, 0
        while True:
            with self.catalog.writing() as connection:
                following = self._trashed().where(photos.c.id > last).order_by(photos.c.id)
                rows = {row.id: row for row in connection.execute(following.limit(MAX_PHOTOS))}
                uploads, in_folders = _forget_uploads(connection, rows.values())
                gone = rows.keys() - in_folders
                standing.erase(connection, gone, Urgency.WAITED_FOR)
            if not rows:
                return erased
            for upload in uploads:
                (folder / upload).unlink(missing_ok=True)
            for id, size in product(gone, get_args(Size)):
                thumbnail_path(folder, rows[id].digest, size).unlink(missing_ok=True)
            erased, last = erased + len(gone), max(rows)

    def share(self, batch_id: int, shared: bool) -> None:
        with self.catalog.writing() as connection:
            visible = select(batches.c.owner).where(batches.c.id == batch_id, self.sees_batch())
            if (owner := connection.scalar(visible)) is None:
                raise NotFound(f"There is no batch {batch_id}.")
            if self.viewer not in (None, owner):
                raise Forbidden("Only its owner can share a batch.")
            connection.execute(batches.update().filter_by(id=batch_id).values(shared=shared))
            ids = connection.scalars(select(photos.c.id).filter_by(batch_id=batch_id)).all()
            rankings.publish(connection, ids, Urgency.WAITED_FOR)
        show_now(self.library, ids)

    def _move(self, ids: Collection[int], to: Literal["listed", "trashed"]) -> None:
        with self.catalog.writing() as connection:
            rows = self.own_rows(connection, _bounded(ids))
            moving = [row.id for row in rows if (row.standing == "trashed") != (to == "trashed")]
            standing.change(connection, moving, to, Urgency.WAITED_FOR)
        show_now(self.library, moving)

    def _trashed(self) -> AnySelect:
        return select(photos).where(self.owns(photos.c.owner), photos.c.standing == "trashed")

    def _said_of(
        self, connection: Connection, key: str, trashed: dict[int, Said]
    ) -> dict[int, Statement]:
        """By photo, those in the trash included, since they may come back."""
        stored = tables.statements.c
        query = select(stored.photo_id, stored.name, stored.present).join(photos)
        query = query.where(self.owns(stored.owner), stored.key == key)
        rows = connection.execute(query.where(photos.c.standing != "reference"))
        found = {id: Statement(name, present) for id, name, present in rows}
        return found | {id: said[key] for id, said in trashed.items() if key in said}

    def _remember(self, connection: Connection, wanted: Verdicts) -> Edit:
        ids = {id for id, _ in wanted}
        before = verdicts.load(connection, ids)
        replaced = [[*subject, before.get(subject), after] for subject, after in wanted.items()]
        connection.execute(edits.delete().where(edits.c.made < time.time() - _UNDO_SECONDS))
        edit = edits.insert().values(editor=self.viewer, made=time.time(), replaced=replaced)
        return Edit(connection.execute(edit.returning(edits.c.id)).scalar_one(), len(ids))

    def _replace(self, expected: Verdicts, wanted: Verdicts) -> None:
        """Store the wanted verdicts wherever the expected ones still stand."""
        for subjects in chunked(wanted, _CORRECTIONS_AT_ONCE):
            with self.catalog.writing() as connection:
                ids = self.rows(connection, {id for id, _ in subjects})
                standing_now = verdicts.load(connection, ids)
                unchallenged = {
                    subject: wanted[subject]
                    for subject in subjects
                    if subject[0] in ids and standing_now.get(subject) == expected.get(subject)
                }
                verdicts.store(connection, unchallenged)
            show_now(self.library, ids)


def _forget_uploads(
    connection: Connection, rows: Collection[AnyRow]
) -> tuple[list[Path], Collection[int]]:
    """These photos' uploaded files, and the ids of those that lie in a folder too."""
    theirs = sources.c.photo_id.in_([row.id for row in rows])
    paths = connection.execute(select(sources.c.photo_id, sources.c.path).where(theirs)).all()
    in_folders = {id: path for id, path in paths if path.is_absolute()}
    uploads = [path for _, path in paths if not path.is_absolute()]
    connection.execute(sources.delete().where(theirs, sources.c.path.in_(uploads)))
    for row in rows:
        if row.id in in_folders and not row.path.is_absolute():
            connection.execute(photos.update().filter_by(id=row.id).values(path=in_folders[row.id]))
    return uploads, in_folders.keys()


def _bounded(ids: Collection[int]) -> Collection[int]:
    if len(ids) > MAX_PHOTOS:
        raise Refused(f"One edit can change {MAX_PHOTOS:,} photos at most.")
    return ids
