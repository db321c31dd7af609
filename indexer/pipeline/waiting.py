"""Waits until photos are tagged and searchable, and does the work itself if nobody else will."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Set

from indexer.catalog import batches, facts, progress
from indexer.catalog.jobs import NEED_MODEL, Stage, Urgency
from indexer.catalog.progress import Awaited
from indexer.errors import Unavailable
from indexer.library import Library

Report = Callable[[Counter[Stage]], object]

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
    if library.workers.broker:
        library.workers.wake()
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
    with library.catalog.reading() as connection:
        owners = batches.owners_of(connection, batch_ids)
    return {(None, None), *((owners[id], each) for id in owners for each in (id, None))}


def _owed(library: Library, awaited: Set[Awaited] | None, least: Urgency) -> Counter[Stage]:
    with library.catalog.reading() as connection:
        owed = progress.count_awaited(connection, awaited, least)
        if facts.get(connection, "model") is None:
            if stuck := progress.list_stuck(connection, None, Stage.TRAIN):
                cause = stuck[0].error or "it crashed"
                raise Unavailable(f"Training failed again and again: {cause}")
            if not owed.keys() - NEED_MODEL:
                owed.clear()  # These wait for a model that is not owed this urgently.
    return owed
