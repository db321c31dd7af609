"""The work owed on a viewer's photos, what failed, and trying that again or dismissing it."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from more_itertools import chunked

from indexer.access.records import Failure, Status
from indexer.access.viewing import Viewing
from indexer.catalog import Connection, failures, items, jobs, photos, progress, rankings, standing
from indexer.catalog.failures import OpenFailure, printable
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.errors import NotFound
from indexer.intake.adding import Intake, find
from indexer.photo_files import REFUSED, is_kept_by_site, is_there

_CRASHED = "it crashed its worker"
_PHOTOS_AT_ONCE = 1000


class Monitor(Viewing):
    def status(self, limit: int | None = 100) -> Status:
        with self.catalog.reading() as connection:
            queue = progress.count_for(connection, self.viewer)
            obstacle = progress.obstacle(connection, self.viewer)
            stuck = self._set_aside(connection)
            failed = failures.count_open(connection, self.viewer)
            known = list(map(self._failure, failures.list_open(connection, self.viewer, limit)))
            damaged = [
                Failure(self._name(row.path, row.name), row.damage, _time(row.version), row.id)
                for row in failures.list_damaged(connection, self.viewer, limit)
                if row.damage
            ]
            untagged = progress.count_untagged(connection, self.viewer) if queue else 0
            return Status(
                photos=photos.count_listed(connection, self.viewer),
                waiting=untagged + items.count_unread(connection, self.viewer),
                queue=queue,
                # The cause may name a path or a server, which are the operator's business.
                obstacle=obstacle
                if self.viewer is None or not obstacle
                else "A service is failing.",
                failed=failed + len(stuck),
                failures=[*stuck, *known][:limit],
                damaged=damaged,
            )

    def retry(self) -> int:
        """Try again whatever can be, and say how many that is."""
        with self.catalog.reading() as connection:
            rows = [row for row in failures.list_open(connection, self.viewer) if row.retriable]
            hidden = [row.photo_id for row in rows if row.photo_id and row.standing == "unreadable"]
            unread = self.rows(connection, hidden).values()
        # Nothing is left of these to try. Should a file return, adding it does.
        own = (photo for photo in unread if not is_kept_by_site(photo.path))
        gone = {photo.id for photo in own if not self.library.files.find_original(photo)}
        with self.writing() as connection:
            count = jobs.revive(connection, self.viewer)
            failures.dismiss(connection, [row.id for row in rows if row.photo_id in gone])
            again = [row for row in rows if row.photo_id not in gone]
            failures.forget(connection, [row.id for row in again])
            theirs = self.rows(connection, [row.photo_id for row in again if row.photo_id])
            owed = [Owed(row.id, row.owner, row.batch_id) for row in theirs.values()]
            jobs.owe(connection, Stage.ENCODE, owed, Urgency.IMPORT)
        files: defaultdict[str, list[Path]] = defaultdict(list)
        for row in rows:
            if row.photo_id is None and is_there(row.path):
                files[row.owner].append(row.path)
        for owner, paths in files.items():
            intake = Intake(self.library, owner)
            intake.register(intake.select_changed(find(self.library, paths)))
        self.library.workers.wake()
        return count + len(rows)

    def dismiss(self, id: str | None = None) -> int:
        """Take one failed file off the list, or all, and say how many that is."""
        with self.writing() as connection:
            stuck = {each.id: each.photo for each in self._set_aside(connection) if each.id}
            wanted = stuck.values() if id is None else [stuck.get(id)]
            crashed = self.rows(connection, filter(None, wanted))
            for photo in crashed.values():
                failures.give_up_encoding(connection, photo, _CRASHED)
            rankings.publish(connection, failures.hide_unread(connection, crashed), Urgency.IMPORT)
            every = failures.list_open(connection, self.viewer)
            rows = [row for row in every if id in (None, _id(row))]
            if id and not rows:
                raise NotFound("There is no such failure.")
            self._put_away(connection, rows)
        self.library.workers.wake()
        return len(rows)

    def _put_away(self, connection: Connection, rows: Sequence[OpenFailure]) -> None:
        """An upload that cannot be shown goes into the trash, or nothing could ever erase it."""
        ids = [row.photo_id for row in rows if row.photo_id and row.standing == "unreadable"]
        unread = photos.load(connection, ids).values()
        uploads = {photo.id for photo in unread if not (photo.path.is_absolute() or photo.item)}
        failures.dismiss(connection, [row.id for row in rows if row.photo_id not in uploads])
        for some in chunked(uploads, _PHOTOS_AT_ONCE):
            standing.change(connection, some, "trashed", Urgency.IMPORT)

    def _set_aside(self, connection: Connection) -> list[Failure]:
        found = []
        for job in progress.list_stuck(connection, self.viewer):
            detail = job.error if job.error and self.viewer is None else _CRASHED
            cause, at = f"set aside after {job.attempts} tries: {detail}", _time(job.position)
            of_photo = job.stage in (Stage.ENCODE, Stage.INDEX)
            ids = [int(job.subject)] if of_photo else []
            for photo in photos.load(connection, ids).values():
                # Only this stage fails for a file's sake. The others' work has to be done.
                id = f"photo-{photo.id}" if job.stage == Stage.ENCODE else None
                found.append(Failure(self._name(photo.path, photo.name), cause, at, photo.id, id))
            if not of_photo:
                found.append(Failure(f"{job.stage} {job.batch_id or ''}".strip(), cause, at, None))
        return found

    def _failure(self, row: OpenFailure) -> Failure:
        name = row.name or row.path.name
        if row.path.is_relative_to(REFUSED):
            name = str(row.path.relative_to(REFUSED))
        elif not row.uploaded:
            name = self._name(row.path.absolute(), name)
        return Failure(name, row.cause, datetime.fromtimestamp(row.at), row.photo_id, _id(row))

    def _name(self, stored: Path, name: str) -> str:
        """Paths are the operator's business, and an upload's means nothing to anyone."""
        return printable(stored if self.viewer is None and stored.is_absolute() else name)


def _id(failure: OpenFailure) -> str:
    return f"photo-{failure.photo_id}" if failure.photo_id else f"file-{failure.id}"


def _time(tick: int) -> datetime:
    return datetime.fromtimestamp(tick / 1e6)
