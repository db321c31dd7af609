"""The work owed. It is recorded in the transaction that causes it, so a crash only delays it."""

import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Update, case, func, literal, select

from indexer.catalog import facts
from indexer.catalog.clock import Now
from indexer.catalog.conditions import owned_by
from indexer.catalog.sql import conflicting_insert
from indexer.catalog.tables import jobs, photos

# A worker renews its lease while it lives. The jobs of a dead one are free after this long.
LEASE_SECONDS = 12.0
MAX_ATTEMPTS = 5


class Stage(StrEnum):
    """In the order in which they are taken up: work that has begun is finished first."""

    INDEX = "index"  # subject: a photo's id
    TRAIN = "train"  # subject: none
    RANK = "rank"  # subject: a batch's id
    TEACH = "teach"  # subject: an owner and a tag
    ENCODE = "encode"  # subject: a photo's id
    REINDEX = "reindex"  # subject: none
    EDIT = "edit"  # subject: an edit's id


class Urgency(IntEnum):
    WAITED_FOR = 0  # an upload or a correction
    IMPORT = 1
    UPKEEP = 2  # rescoring older photos


class Owed(NamedTuple):
    subject: int | str = ""
    owner: str | None = None
    batch_id: int | None = None


@dataclass(frozen=True)
class Claim:
    stage: Stage
    urgency: Urgency
    holder: str
    revisions: Mapping[str, int]

    @property
    def ids(self) -> list[int]:
        return [int(subject) for subject in self.revisions]


def owe(connection: Connection, stage: Stage, owed: Iterable[Owed], urgency: Urgency) -> None:
    if not (distinct := dict.fromkeys(owed)):
        return
    # Positions come from the catalog's clock, which never goes back.
    first = facts.tick(connection, len(distinct))
    fresh = {"stage": stage, "urgency": urgency, "revision": 0, "attempts": 0, "not_before": 0}
    rows = [
        {**fresh, **job._asdict(), "subject": str(job.subject), "position": position}
        for position, job in enumerate(distinct, first)
    ]
    insert = conflicting_insert(connection, jobs)
    again = {
        "revision": jobs.c.revision + 1,
        "urgency": case((jobs.c.urgency < urgency, jobs.c.urgency), else_=int(urgency)),
        "attempts": 0,
        "batch_id": insert.excluded.batch_id,
    }
    connection.execute(
        insert.on_conflict_do_update(index_elements=jobs.primary_key, set_=again), rows
    )


def ready(connection: Connection) -> dict[Stage, Urgency]:
    """The stages that have a job free to be claimed, each with its highest urgency."""
    first = select(jobs.c.urgency).where(_free()).order_by(jobs.c.urgency).limit(1)
    columns = [first.where(jobs.c.stage == stage).scalar_subquery() for stage in Stage]
    found = zip(Stage, connection.execute(select(*columns)).one(), strict=True)
    return {stage: Urgency(urgency) for stage, urgency in found if urgency is not None}


def claim(connection: Connection, stage: Stage, urgency: Urgency, most: int) -> Claim | None:
    """Lease the oldest free jobs, for about `most` photos.

    An attempt is counted before it starts, since it may kill the worker. Jobs that were tried
    before are taken in ever smaller groups, so that only the one at fault ends up set aside.
    """
    batch_size = select(func.count()).where(photos.c.batch_id == jobs.c.batch_id)
    size = batch_size.scalar_subquery() if stage is Stage.RANK else literal(1)
    oldest = (
        select(jobs.c.subject, jobs.c.owner, jobs.c.revision, jobs.c.attempts, size.label("size"))
        .where(jobs.c.stage == stage, jobs.c.urgency == urgency, _free())
        .order_by(jobs.c.position)
        .limit(most)
    )
    waiting = list(connection.execute(oldest))
    if not waiting:
        return None
    if stage in (Stage.RANK, Stage.TEACH):
        # An owner's history is slow to load, so their jobs go together.
        theirs = list(connection.execute(oldest.where(jobs.c.owner == waiting[0].owner)))
        others = [job for job in waiting if job.owner != waiting[0].owner]
        waiting = theirs + others if stage is Stage.RANK else theirs
    room = max(most // 8 ** waiting[0].attempts, 1)
    revisions: dict[str, int] = {}
    for job in waiting:
        if room > 0 and job.attempts == waiting[0].attempts:
            revisions[job.subject] = job.revision
            room -= job.size
    holder = uuid.uuid4().hex
    connection.execute(
        jobs.update()
        .where(jobs.c.stage == stage, jobs.c.subject.in_(revisions))
        .values(holder=holder, not_before=Now() + LEASE_SECONDS, attempts=jobs.c.attempts + 1)
    )
    if stage is Stage.EDIT:
        # Long edits take turns, step by step.
        held = jobs.update().where(jobs.c.holder == holder)
        connection.execute(held.values(position=facts.tick(connection)))
    return Claim(stage, urgency, holder, revisions)


def renew(connection: Connection, claim: Claim) -> None:
    held = jobs.update().where(jobs.c.holder == claim.holder)
    connection.execute(held.values(not_before=Now() + LEASE_SECONDS))


def finish(connection: Connection, claim: Claim, *, even_if_stale: bool = False) -> set[str]:
    """End the claim, and return the subjects whose results may be stored in this transaction.

    The others were owed again or went to another worker meanwhile, so their results are stale.
    """
    held = jobs.c.holder == claim.holder
    rows = connection.execute(select(jobs.c.subject, jobs.c.revision).where(held))
    done = {
        subject
        for subject, revision in rows
        if even_if_stale or revision == claim.revisions[subject]
    }
    connection.execute(jobs.delete().where(held, jobs.c.subject.in_(done)))
    release(connection, claim)
    return done


def release(connection: Connection, claim: Claim, error: str | None = None) -> None:
    """Give the jobs back without counting the attempt: it was not their fault."""
    connection.execute(_giving_back(claim).values(error=error))


def put_back(connection: Connection, claim: Claim, errors: Mapping[str, str]) -> Claim:
    """Release some subjects to the end of the queue, and return the rest of the claim."""
    last = _giving_back(claim).values(position=facts.tick(connection))
    for subject, error in errors.items():
        connection.execute(last.where(jobs.c.subject == subject).values(error=error))
    kept = {each: revision for each, revision in claim.revisions.items() if each not in errors}
    return replace(claim, revisions=kept)


def cancel(connection: Connection, stage: Stage, subject: int | str) -> None:
    connection.execute(jobs.delete().filter_by(stage=stage, subject=str(subject)))


def fail(connection: Connection, claim: Claim, error: str) -> None:
    held = jobs.update().where(jobs.c.holder == claim.holder)
    connection.execute(held.values(holder=None, not_before=0, error=error))


def revive(connection: Connection, viewer: str | None) -> int:
    """Give new attempts to the jobs that were set aside, and say how many those are."""
    stuck = jobs.update().where(concerns(viewer), set_aside())
    return connection.execute(stuck.values(attempts=0, holder=None, error=None)).rowcount


def concerns(viewer: str | None) -> ColumnElement[bool]:
    """True of their own jobs, and of those for the whole library."""
    return owned_by(viewer, jobs.c.owner) | jobs.c.owner.is_(None)


def set_aside() -> ColumnElement[bool]:
    """True of the jobs that have used up their attempts. They wait for a person to retry them."""
    return (jobs.c.attempts >= MAX_ATTEMPTS) & _unleased()


def _giving_back(claim: Claim) -> Update:
    attempts = case((jobs.c.attempts > 0, jobs.c.attempts - 1), else_=0)
    held = jobs.update().where(jobs.c.holder == claim.holder)
    return held.values(holder=None, not_before=0, attempts=attempts)


def _free() -> ColumnElement[bool]:
    return (jobs.c.attempts < MAX_ATTEMPTS) & _unleased()


def _unleased() -> ColumnElement[bool]:
    # A lease that ends later than a new one would was given before the clock was set back.
    return ~jobs.c.not_before.between(Now(), Now() + (LEASE_SECONDS + 1))
