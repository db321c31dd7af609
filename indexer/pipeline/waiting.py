"""Waits until photos are tagged and searchable, and does the work itself if nobody else will."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Set

from sqlalchemy import func, select

from indexer.catalog import facts, tables
from indexer.catalog.jobs import Stage, Urgency, set_aside
from indexer.catalog.sql import select_among
from indexer.errors import Unavailable
from indexer.library import Library

Report = Callable[[Counter[Stage]], object]
# A job's owner and batch.
Awaited = tuple[str | None, int | None]

_POLL_SECONDS = 0.3
_PATIENCE_SECONDS = 30.0

log = logging.getLogger(__name__)


def finish_work(
    library: Library,
    batch_ids: Set[int] | None = None,
    report: Report = lambda _: None,
    least: Urgency = Urgency.UPKEEP,
) -> None:
    """Without a broker, do the work owed, down to `least`. With one, wait for `batch_ids`."""
    if library.broker:
        library.wake()
        _wait_for_workers(library, batch_ids, least, report)
    elif _owed(library, None, least):
        _work(library, least, report)


def _work(library: Library, least: Urgency, report: Report) -> None:
    # Slow to import, and not needed when nothing is owed.
    from indexer.pipeline.worker import Worker

    worker = Worker(library, least=least)
    while owed := _owed(library, None, least):
        report(owed)
        # Counting a long queue after every step would cost more than the steps.
        count_at = time.monotonic() + owed.total() / 20_000
        if not worker.step():
            time.sleep(_POLL_SECONDS)  # Another process holds what is left.
        while time.monotonic() < count_at and worker.step():
            pass


def _wait_for_workers(
    library: Library, batch_ids: Set[int] | None, least: Urgency, report: Report
) -> None:
    last, warn_at = None, 0.0
    awaited = None if batch_ids is None else _with_owners(library, batch_ids)
    while owed := _owed(library, awaited, least):
        report(owed)
        if owed != last:
            last, warn_at = owed, time.monotonic() + _PATIENCE_SECONDS
        elif time.monotonic() > warn_at:
            log.warning("Still waiting. `tagrank status` shows whether the workers are held up.")
            warn_at = float("inf")
        time.sleep(_POLL_SECONDS + owed.total() / 100_000)


def _with_owners(library: Library, batch_ids: Set[int]) -> set[Awaited]:
    """The work on these batches, on their owners' lessons, and on the library as a whole."""
    batches = tables.batches.c
    with library.catalog.reading() as connection:
        rows = list(
            select_among(connection, select(batches.owner, batches.id), batches.id, batch_ids)
        )
    return {(None, None), *((owner, None) for owner, _ in rows), *map(tuple, rows)}


def _owed(library: Library, awaited: Set[Awaited] | None, least: Urgency) -> Counter[Stage]:
    jobs = tables.jobs
    groups = [jobs.c.stage] if awaited is None else [*jobs.c["stage", "owner", "batch_id"]]
    counts = (
        select(func.count(), *groups).where(~set_aside(), jobs.c.urgency <= least).group_by(*groups)
    )
    owed: Counter[Stage] = Counter()
    with library.catalog.reading() as connection:
        for count, stage, *whose in connection.execute(counts):
            if awaited is None or tuple(whose) in awaited:
                owed[Stage(stage)] += count
        if facts.get(connection, "model") is None and not owed.keys() - {Stage.RANK, Stage.TEACH}:
            owed.clear()  # These wait for a model that is not owed this urgently.
        stuck = select(jobs.c.error).where(jobs.c.stage == Stage.TRAIN, set_aside())
        if (failed := connection.execute(stuck).first()) and not facts.get(connection, "model"):
            raise Unavailable(f"Training failed again and again: {failed.error or 'it crashed'}")
    return owed
