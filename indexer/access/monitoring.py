"""The work owed on a viewer's photos, what failed, and trying that again."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, func, select

from indexer.access.records import Failure, Status
from indexer.access.viewing import Viewing
from indexer.catalog import jobs, rankings, tables
from indexer.catalog.failures import printable
from indexer.catalog.jobs import Owed, Stage, Urgency, set_aside
from indexer.catalog.sql import as_dict
from indexer.catalog.tables import failures, photos
from indexer.intake.adding import Intake, find
from indexer.originals import is_there

_queue = tables.jobs


class Monitor(Viewing):
    def status(self, limit: int | None = 100) -> Status:
        count = select(func.count())
        listed = count.where(self.owns(photos.c.owner), photos.c.standing == "listed")
        owed = select(_queue.c.stage, func.count()).where(self._concerns(), ~set_aside())
        errors = select(_queue.c.error).where(self._concerns(), _queue.c.error.is_not(None))
        with self.catalog.reading() as connection:
            queue = as_dict(connection.execute(owed.group_by("stage")))
            obstacle = connection.scalar(errors.where(_queue.c.attempts == 0).limit(1))
            stuck = self._set_aside(connection)
            failed = connection.scalar(count.select_from(failures).where(self._failed())) or 0
            newest = select(failures).where(self._failed()).order_by(failures.c.id.desc())
            known = [
                self._failure(row.path, row.cause, row.at, row.name, row.photo_id)
                for row in connection.execute(
                    newest.outerjoin(photos).add_columns(photos.c.name).limit(limit)
                )
            ]
            return Status(
                photos=connection.scalar(listed) or 0,
                waiting=self._waiting(connection) if queue else 0,
                queue=queue,
                # The cause may name a path or a server, which are the operator's business.
                obstacle=obstacle
                if self.viewer is None or not obstacle
                else "A service is failing.",
                failed=failed + len(stuck),
                failures=[*stuck, *known][:limit],
            )

    def retry(self) -> int:
        """Try again whatever can be, and say how many that is."""
        retriable = self._failed() & failures.c.retriable
        with self.catalog.writing() as connection:
            revived = _queue.update().where(self._concerns(), set_aside())
            count = connection.execute(revived.values(attempts=0, holder=None, error=None)).rowcount
            rows = connection.execute(failures.delete().where(retriable).returning(failures)).all()
            self._encode_again(connection, [row.photo_id for row in rows if row.photo_id])
        files: defaultdict[str, list[Path]] = defaultdict(list)
        for row in rows:
            if row.photo_id is None and is_there(row.path):
                files[row.owner].append(row.path)
        for owner, paths in files.items():
            intake = Intake(self.library, owner)
            intake.register(intake.select_changed(find(self.library, paths)))
        self.library.wake()
        return count + len(rows)

    def _concerns(self) -> ColumnElement[bool]:
        return self.owns(_queue.c.owner) | _queue.c.owner.is_(None)

    def _failed(self) -> ColumnElement[bool]:
        return self.owns(failures.c.owner)

    def _waiting(self, connection: Connection) -> int:
        """Photos without inferred tags, in batches that are still being worked on."""
        lists = tables.rankings
        busy = select(_queue.c.batch_id).where(self.owns(_queue.c.owner), ~set_aside())
        busy = busy.where(_queue.c.stage.in_([Stage.ENCODE, Stage.RANK]))
        tagged = select(lists).where(lists.c.photo_id == photos.c.id, lists.c.inferred)
        untagged = select(func.count()).where(photos.c.batch_id.in_(busy), ~tagged.exists())
        return connection.scalar(untagged.where(photos.c.standing == "listed")) or 0

    def _set_aside(self, connection: Connection) -> list[Failure]:
        found = []
        for job in connection.execute(select(_queue).where(self._concerns(), set_aside())).all():
            detail = job.error if job.error and self.viewer is None else "it crashed its worker"
            cause = f"set aside after {job.attempts} tries: {detail}"
            of_photo = job.stage in (Stage.ENCODE, Stage.INDEX)
            ids = [int(job.subject)] if of_photo else []
            for photo in connection.execute(select(photos).where(photos.c.id.in_(ids))).all():
                path = self.library.locate(photo.path)
                found.append(self._failure(path, cause, job.position / 1e6, photo.name, photo.id))
            if not of_photo:
                work = Path(f"{job.stage} {job.batch_id or ''}".strip())
                found.append(self._failure(work, cause, job.position / 1e6))
        return found

    def _failure(
        self, path: Path, cause: str, at: float, name: str | None = None, photo: int | None = None
    ) -> Failure:
        file = path if self.viewer is None else name or path.name
        return Failure(printable(file), cause, datetime.fromtimestamp(at), photo)

    def _encode_again(self, connection: Connection, ids: list[int]) -> None:
        rows = self.rows(connection, ids).values()
        hidden = [row.id for row in rows if row.standing == "unreadable"]
        connection.execute(photos.update().where(photos.c.id.in_(hidden)).values(standing="listed"))
        rankings.publish(connection, hidden, Urgency.IMPORT)
        owed = [Owed(row.id, row.owner, row.batch_id) for row in rows]
        jobs.owe(connection, Stage.ENCODE, owed, Urgency.IMPORT)
