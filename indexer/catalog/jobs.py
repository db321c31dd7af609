"""The work owed. It is recorded in the transaction that causes it, so a crash only delays it.

Leases are kept by bookkeeping, which passes over the jobs that a writer is holding.
"""

import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    FromClause,
    Insert,
    Update,
    bindparam,
    case,
    func,
    literal,
    select,
    tuple_,
)

from indexer.catalog import facts, transactions
from indexer.catalog.clock import Now
from indexer.catalog.conditions import owned_by
from indexer.catalog.sql import AnyRow, AnySelect, dialect_insert
from indexer.catalog.tables import jobs, photos

# A worker renews its lease while it lives. The jobs of a dead one are free after this long.
LEASE_SECONDS = 12.0
MAX_ATTEMPTS = 5

_state = select(*jobs.c["urgency", "attempts"]).filter_by(
    stage=bindparam("stage"), subject=bindparam("subject")
)
_LEASE_END = Now() + bindparam("lease", type_=Double(), callable_=lambda: LEASE_SECONDS)


class Stage(StrEnum):
    """In the order in which they are taken up: work that has begun is finished first."""

    INDEX = "index"  # subject: a photo's id
    TRAIN = "train"  # subject: none, or `models.FORGETTING`
    LEARN = "learn"  # subject: a tag, and its owner if it is private
    TEACH = "teach"  # subject: an owner and a tag
    RANK = "rank"  # subject: a batch's id
    ENCODE = "encode"  # subject: a photo's id
    REINDEX = "reindex"  # subject: none
    EDIT = "edit"  # subject: an edit's id
    VECTORS = "vectors"  # subject: none
    READ = "read"  # subject: a photo's id


# These wait until a model has been trained.
NEED_MODEL = frozenset([Stage.LEARN, Stage.RANK, Stage.TEACH])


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
    owners: frozenset[str] = frozenset()

    @property
    def ids(self) -> list[int]:
        return [int(subject) for subject in self.revisions]


def owe(connection: Connection, stage: Stage, owed: Iterable[Owed], urgency: Urgency) -> None:
    """In some owners' transaction, a job that is nobody's is written only with the commit."""
    distinct, transaction = dict.fromkeys(owed), transactions.of(connection)
    transaction.require({job.owner for job in distinct if job.owner is not None})
    rows = []
    for subject, owner, batch_id in distinct:
        row = {"stage": stage.value, "subject": str(subject), "owner": owner, "batch_id": batch_id}
        row |= {"urgency": urgency.value, "position": _last_position(connection)}
        if owner is None and transaction.owners is not None:
            earlier = transaction.common_jobs.setdefault((stage, str(subject)), row)
            earlier["urgency"] = min(earlier["urgency"], urgency.value)
        else:
            rows.append(row)
    if transaction.gathered_jobs is not None:
        transaction.gathered_jobs += rows
    elif rows:
        connection.execute(_owing(connection.dialect.name), rows)


@contextmanager
def owing_together(connection: Connection) -> Iterator[None]:
    """What is owed within this is written at its end, in one exchange with the database."""
    transaction = transactions.of(connection)
    rows: list[dict[str, Any]] = []
    transaction.gathered_jobs = rows
    try:
        yield
    finally:
        transaction.gathered_jobs = None
    if rows:
        connection.execute(_owing(connection.dialect.name), rows)


def is_owed(connection: Connection, stage: Stage, subject: str, urgency: Urgency) -> bool:
    """At least this urgently, and not set aside."""
    job = connection.execute(_state, {"stage": stage.value, "subject": subject}).first()
    return job is not None and job.urgency <= urgency and job.attempts < MAX_ATTEMPTS


def hasten(connection: Connection, stage: Stage, subject: str, after_seconds: float) -> None:
    """Make a job most urgent if it has waited this long. Positions follow the wall clock."""
    overdue = jobs.c.position < 1e6 * (Now() - after_seconds)
    job = jobs.update().filter_by(stage=stage, subject=subject).where(overdue)
    connection.execute(job.values(urgency=Urgency.WAITED_FOR))


def owed_with_commit(connection: Connection) -> tuple[Insert, list[dict[str, Any]]]:
    """Always in the same order, which rules out deadlocks."""
    common = transactions.of(connection).common_jobs
    return _owing(connection.dialect.name), [common[key] for key in sorted(common)]


def ready(connection: Connection, without: Collection[str] = ()) -> dict[Stage, Urgency]:
    """The stages with work to take up, each with its highest urgency. `without` names owners."""
    urgencies = connection.execute(_ready(), {"without": list(without)}).one()
    pairs = zip(Stage, urgencies, strict=True)
    found = {stage: Urgency(urgency) for stage, urgency in pairs if urgency is not None}
    if NEED_MODEL.isdisjoint(found) or facts.get(connection, "model"):
        return found
    return {stage: found[stage] for stage in found if stage not in NEED_MODEL}


def claim(
    connection: Connection, stage: Stage, urgency: Urgency, most: int, without: Collection[str] = ()
) -> Claim | None:
    """Lease the oldest free jobs, for about `most` photos. `without` names owners.

    An attempt is counted before it starts, since it may kill the worker.
    """
    while chosen := _choose(connection, stage, urgency, most, without):
        holder = uuid.uuid4().hex
        free = select(jobs.c.subject).filter_by(stage=stage).where(jobs.c.subject.in_(chosen))
        free = free.where(_free()).with_for_update(skip_locked=True)
        leasing = jobs.update().where(jobs.c.stage == stage, jobs.c.subject.in_(free))
        leasing = leasing.values(holder=holder, not_before=_LEASE_END, attempts=jobs.c.attempts + 1)
        if stage is Stage.EDIT:
            # Long edits take turns, step by step.
            leasing = leasing.values(position=_last_position(connection))
        rows = connection.execute(leasing.returning(*jobs.c["subject", "revision", "owner"]))
        # Another worker may have been quicker.
        if won := {row.subject: row for row in rows}:
            revisions = {subject: won[subject].revision for subject in chosen if subject in won}
            owners = frozenset(row.owner for row in won.values() if row.owner is not None)
            return Claim(stage, urgency, holder, revisions, owners)
    return None


def renew(connection: Connection, claim: Claim) -> None:
    held = jobs.update().where(_held(connection, claim))
    connection.execute(held.values(not_before=_LEASE_END))


def finish(connection: Connection, claim: Claim, *, even_if_stale: bool = False) -> set[str]:
    """End the claim, and return the subjects whose results may be stored in this transaction.

    The others were owed again, or went to another worker or owner, so their results are stale.
    """
    current = jobs.c.owner.is_(None) | jobs.c.owner.in_(claim.owners)
    if even_if_stale:
        current &= jobs.c.subject.in_(claim.revisions)
    else:
        current &= tuple_(jobs.c.subject, jobs.c.revision).in_(list(claim.revisions.items()))
    finished = jobs.delete().where(_held(connection, claim), current).returning(jobs.c.subject)
    done = set(connection.scalars(finished))
    if len(done) < len(claim.revisions):
        release(connection, claim)
    return done


def release(connection: Connection, claim: Claim, error: str | None = None) -> None:
    """Give the jobs back without counting the attempt: it was not their fault."""
    connection.execute(_giving_back(connection, claim).values(error=error))


def is_held(connection: Connection, claim: Claim) -> bool:
    """True also after its release, if a writer was holding one of its jobs just then."""
    held = select(jobs.c.subject).filter_by(holder=claim.holder)
    return connection.scalar(held.limit(1)) is not None


def put_back(connection: Connection, claim: Claim, errors: Mapping[str, str]) -> Claim:
    """Release some subjects to the end of the queue, and return the rest of the claim."""
    last = _giving_back(connection, claim).values(position=_last_position(connection))
    for subject, error in errors.items():
        connection.execute(last.where(jobs.c.subject == subject).values(error=error))
    kept = {each: revision for each, revision in claim.revisions.items() if each not in errors}
    return replace(claim, revisions=kept)


def cancel(connection: Connection, stage: Stage, subject: int | str) -> None:
    connection.execute(jobs.delete().filter_by(stage=stage, subject=str(subject)))


def fail(connection: Connection, claim: Claim, error: str) -> None:
    held = jobs.update().where(_held(connection, claim))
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
    return (jobs.c.attempts >= MAX_ATTEMPTS) & ~_leased()


@cache
def _owing(dialect: str) -> Insert:
    insert = dialect_insert(dialect, jobs).values(revision=0, attempts=0, not_before=0)
    urgency = insert.excluded.urgency
    again = {
        "revision": jobs.c.revision + 1,
        "urgency": case((jobs.c.urgency < urgency, jobs.c.urgency), else_=urgency),
        "attempts": 0,
        "batch_id": insert.excluded.batch_id,
    }
    return insert.on_conflict_do_update(index_elements=jobs.primary_key, set_=again)


def _last_position(connection: Connection) -> int:
    transaction = transactions.of(connection)
    transaction.jobs_owed += 1
    return facts.tick(connection) + transaction.jobs_owed - 1


@cache
def _ready() -> AnySelect:
    first = select(jobs.c.urgency).order_by(jobs.c.urgency).limit(1)
    return select(*(first.where(_due(stage)).scalar_subquery() for stage in Stage))


def _choose(
    connection: Connection, stage: Stage, urgency: Urgency, most: int, without: Collection[str]
) -> list[str]:
    """Jobs that were tried before go in ever smaller groups, so only one at fault is set aside."""
    batch_size = select(func.count()).where(photos.c.batch_id == jobs.c.batch_id)
    size = batch_size.scalar_subquery() if stage is Stage.RANK else literal(1)
    oldest = (
        select(jobs.c.subject, jobs.c.owner, jobs.c.attempts, size.label("size"))
        .where(_due(stage), jobs.c.urgency == urgency)
        .order_by(jobs.c.position)
        .limit(most)
        .with_for_update(skip_locked=True)
    )

    def fetch(query: AnySelect) -> list[AnyRow]:
        return list(connection.execute(query, {"without": list(without)}))

    waiting = fetch(oldest)
    if waiting and stage in (Stage.RANK, Stage.TEACH):
        # An owner's history is slow to load, so their jobs go together.
        first = waiting[0].owner
        theirs = [job for job in waiting if job.owner == first]
        if len(theirs) < len(waiting) == most:
            theirs = fetch(oldest.where(jobs.c.owner == first))
        others = [job for job in waiting if job.owner != first]
        waiting = theirs + others if stage is Stage.RANK else theirs or others[:1]
    chosen, room = [], max(most // 8 ** waiting[0].attempts, 1) if waiting else 0
    for job in waiting:
        if room > 0 and job.attempts == waiting[0].attempts:
            chosen.append(job.subject)
            room -= job.size
    return chosen


def _held(connection: Connection, claim: Claim) -> ColumnElement[bool]:
    """A writer waits for its jobs, in the order of `owed_with_commit`. Bookkeeping never waits."""
    if connection.dialect.name != "postgresql":
        return jobs.c.holder == claim.holder
    held = select(jobs.c.subject).filter_by(holder=claim.holder)
    held = held.order_by(jobs.c.subject.collate("C"))
    held = held.with_for_update(skip_locked=transactions.of(connection).is_bookkeeping)
    return (jobs.c.stage == claim.stage) & jobs.c.subject.in_(held)


def _giving_back(connection: Connection, claim: Claim) -> Update:
    attempts = case((jobs.c.attempts > 0, jobs.c.attempts - 1), else_=0)
    held = jobs.update().where(_held(connection, claim))
    return held.values(holder=None, not_before=0, attempts=attempts)


@cache
def _due(stage: Stage) -> ColumnElement[bool]:
    wanted = jobs.c.owner.is_(None) | jobs.c.owner.not_in(bindparam("without", expanding=True))
    due = (jobs.c.stage == stage) & _free() & wanted
    if stage is not Stage.RANK:
        return due
    # A correction's lesson would make the ranking of its batch stale, so that waits while it runs.
    # A stream of corrections must not hold it up, so a later or repeated lesson does not count.
    lessons = jobs.alias()
    running = select(lessons).filter_by(stage=Stage.TEACH, urgency=Urgency.WAITED_FOR, revision=0)
    earlier = (lessons.c.owner == jobs.c.owner) & (lessons.c.position < jobs.c.position)
    return due & ~running.where(earlier, _leased(lessons)).exists()


def _free() -> ColumnElement[bool]:
    return (jobs.c.attempts < MAX_ATTEMPTS) & ~_leased()


def _leased(table: FromClause = jobs) -> ColumnElement[bool]:
    # A lease that ends later than a new one would was given before the clock was set back.
    return table.c.not_before.between(Now(), _LEASE_END + 1)
