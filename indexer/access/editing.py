"""Correcting tags, deleting photos and sharing batches. Only an owner may."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from indexer.access.records import Edit
from indexer.access.viewing import Viewing
from indexer.catalog import Connection, consent, edits, jobs, renaming, statements, trash, visible
from indexer.catalog.edits import Action, Due
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.verdicts import Verdict
from indexer.errors import Forbidden, NotFound, Refused, Unavailable
from indexer.names import MAX_TAGS_A_PHOTO, one_tag, tag_names
from indexer.pipeline.editing import advance, carry_out, photos_a_step

MAX_PHOTOS = 1000
MAX_CORRECTIONS = 20_000


class Editor(Viewing):
    """An edit of up to MAX_PHOTOS is done when its method returns. A longer one is owed."""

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

        def check(connection: Connection) -> None:
            for id, before in statements.load(connection, ids).items():
                typed = set(statements.typed_keys(before))
                if len((typed - removed.keys()) | added.keys()) > max(MAX_TAGS_A_PHOTO, len(typed)):
                    raise Refused(f"Photo {id} can have {MAX_TAGS_A_PHOTO} tags at most.")

        action = Action(kind="tag", keys=list(said), verdicts=list(said.values()))
        return self._make_on(ids, action, check)

    def rename(self, old: str, new: str) -> Edit:
        """Rename a tag on all the viewer's photos. If the new one exists, the two merge."""
        (old_key, _), (new_key, name) = one_tag(old), one_tag(new)
        with self.catalog.following() as (connection, mark):
            trashed = renaming.search_trash(connection, mark, self.viewer, old_key)

        def record(connection: Connection) -> int:
            if not renaming.is_typed(connection, self.viewer, old_key, trashed):
                raise NotFound(f"You have not typed {old} on any photo.")
            return renaming.record(connection, self.viewer, old_key, new_key, name, trashed)

        return self._make(record)

    def undo(self, edit_id: int) -> None:
        """Take an edit back, even one under way, except where a later one has overruled it."""

        def record(connection: Connection) -> int:
            edit = edits.find(connection, edit_id, self.viewer)
            if edit is None or edit.undone_by:
                raise NotFound(f"There is no edit {edit_id} to undo.")
            return edits.record_undo(connection, self.viewer, edit)

        self._make(record)

    def progress(self, edit_id: int) -> Edit:
        with self.catalog.reading() as connection:
            if not (edit := edits.find(connection, edit_id, self.viewer)):
                raise NotFound(f"There is no edit {edit_id}.")
            pending = edits.count_pending(connection, edit.undone_by or edit_id)
            count = edits.count_photos(connection, edit_id, edit.action)
            return Edit(edit_id, count, pending, undone=bool(edit.undone_by))

    def trash(self, ids: Collection[int]) -> None:
        self._make_on(_bounded(ids), Action(kind="trash", keys=[]))

    def restore(self, ids: Collection[int]) -> None:
        self._make_on(_bounded(ids), Action(kind="restore", keys=[]))

    def empty_trash(self) -> int:
        """Erase the uploads that are in the trash now, and say how many those are."""
        count = 0

        def record(connection: Connection) -> int:
            nonlocal count
            count = trash.count_vanishing(connection, self.viewer)
            return trash.record_emptying(connection, self.viewer)

        self._make(record)
        # Otherwise a worker does it later.
        with suppress(Unavailable, OSError):
            self.library.files.sweep()
        return count

    def share(self, batch_id: int, shared: bool) -> None:
        with self.writing() as connection:
            if (owner := visible.owner_of_batch(connection, self.viewer, batch_id)) is None:
                raise NotFound(f"There is no batch {batch_id}.")
            if not self.owns(owner):
                raise Forbidden("Only its owner can share a batch.")
            ids = consent.share_batch(connection, batch_id, shared)
        self.library.index.show_now(ids)

    def share_photos(self, ids: Collection[int], shared: bool) -> None:
        with self.writing(_bounded(ids)) as connection:
            self._require_own(connection, ids)
            changed = consent.share_photos(connection, ids, shared, Urgency.WAITED_FOR)
        self.library.index.show_now(changed)

    def _require_own(self, connection: Connection, ids: Collection[int]) -> None:
        trashed = [row.id for row in self.own_rows(connection, ids) if row.standing == "trashed"]
        if trashed and (erased := edits.being_erased(connection, trashed)):
            raise NotFound(f"There is no photo {min(erased)}.")

    def _make_on(
        self,
        ids: Collection[int],
        action: Action,
        check: Callable[[Connection], None] | None = None,
    ) -> Edit:
        """An edit that takes a single step is carried out without a backlog."""

        def record(connection: Connection, *backlog: Collection[int]) -> int:
            self._require_own(connection, ids)
            if check:
                check(connection)
            return edits.record(connection, self.viewer, action, *backlog)

        if len(ids) > photos_a_step(action):
            return self._make(lambda connection: record(connection, ids), ids)
        with self.writing(ids) as connection:
            due = Due(record(connection), action, list(dict.fromkeys(ids)))
            carry_out(connection, due.ids, Urgency.WAITED_FOR, due)
        self.library.index.show_now(ids)
        return Edit(due.edit_id, len(due.ids))

    def _make(
        self, record: Callable[[Connection], int], among: Collection[int] | None = None
    ) -> Edit:
        """Once the first transaction has committed, the edit will be finished, come what may."""
        with self.writing(among) as connection:
            id = record(connection)
            short = edits.count_pending(connection, id) <= MAX_PHOTOS
            ids = advance(connection, id, Urgency.WAITED_FOR) if short else []
            edit = _state(connection, id)
            if edit.pending:
                jobs.owe(connection, Stage.EDIT, [Owed(id, self.viewer)], Urgency.WAITED_FOR)
        self.library.index.show_now(ids)
        with suppress(Unavailable):
            while short and edit.pending:
                with self.writing(among) as connection:
                    ids, state = advance(connection, id, Urgency.WAITED_FOR), _state(connection, id)
                edit = state
                self.library.index.show_now(ids)
        return edit


def _state(connection: Connection, id: int) -> Edit:
    count = edits.count_photos(connection, id, edits.action_of(connection, id))
    return Edit(id, count, edits.count_pending(connection, id))


def _bounded(ids: Collection[int]) -> Collection[int]:
    if len(ids) > MAX_PHOTOS:
        raise Refused(f"One edit can change {MAX_PHOTOS:,} photos at most.")
    return ids
