"""How far the work owed has come, and what is stuck. It only reads."""

from collections import Counter
from collections.abc import Collection, Set
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, select

from indexer.catalog.conditions import LISTED, owned_by
from indexer.catalog.jobs import Stage, Urgency, concerns, set_aside
from indexer.catalog.sql import as_dict, select_among
from indexer.catalog.tables import failures, jobs, photos, rankings

State = Literal["waiting", "tagged", "failed"]
# A job's owner and batch.
Awaited = tuple[str | None, int | None]


class StuckJob(NamedTuple):
    stage: str
    subject: str
    batch_id: int | None
    position: int
    attempts: int
    error: str | None


def count_for(connection: Connection, viewer: str | None) -> dict[str, int]:
    """The jobs that concern the viewer, by stage."""
    owed = select(jobs.c.stage, func.count()).where(concerns(viewer), ~set_aside())
    return as_dict(connection.execute(owed.group_by("stage")))


def count_awaited(
    connection: Connection, awaited: Set[Awaited] | None, least: Urgency
) -> Counter[Stage]:
    """The jobs down to the `least` urgency: these owners' and batches', or all."""
    groups = [jobs.c.stage] if awaited is None else [*jobs.c["stage", "owner", "batch_id"]]
    counts = select(func.count(), *groups).where(~set_aside(), jobs.c.urgency <= least)
    owed: Counter[Stage] = Counter()
    for count, stage, *whose in connection.execute(counts.group_by(*groups)):
        if awaited is None or tuple(whose) in awaited:
            owed[Stage(stage)] += count
    return owed


def count_untagged(connection: Connection, viewer: str | None) -> int:
    """Photos without inferred tags, in batches that are still being worked on."""
    busy = select(jobs.c.batch_id).where(owned_by(viewer, jobs.c.owner), ~set_aside())
    busy = busy.where(jobs.c.stage.in_([Stage.ENCODE, Stage.RANK]))
    tagged = select(rankings).where(rankings.c.photo_id == photos.c.id, rankings.c.inferred)
    untagged = select(func.count()).where(photos.c.batch_id.in_(busy), ~tagged.exists(), LISTED)
    return connection.scalar(untagged) or 0


def obstacle(connection: Connection, viewer: str | None) -> str | None:
    """Why a job was given back, through no fault of its own."""
    errors = select(jobs.c.error).where(concerns(viewer), jobs.c.error.is_not(None))
    return connection.scalar(errors.where(jobs.c.attempts == 0).limit(1))


def list_stuck(
    connection: Connection, viewer: str | None, stage: Stage | None = None
) -> list[StuckJob]:
    query = select(*jobs.c[StuckJob._fields]).where(concerns(viewer), set_aside())
    query = query if stage is None else query.filter_by(stage=stage)
    return list(map(StuckJob._make, connection.execute(query)))


def owed_to_index(connection: Connection) -> set[int]:
    return set(map(int, connection.scalars(select(jobs.c.subject).filter_by(stage=Stage.INDEX))))


def states(connection: Connection, ids: Collection[int]) -> dict[int, State]:
    inferred = select(rankings.c.photo_id).where(rankings.c.inferred)
    stuck = select(jobs.c.subject).where(jobs.c.stage == Stage.ENCODE, set_aside())
    tagged = {id for (id,) in select_among(connection, inferred, rankings.c.photo_id, ids)}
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
