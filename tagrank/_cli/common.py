"""What several commands share."""

import sys
from collections import Counter
from collections.abc import Iterator, Set
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from indexer.terminal import one_line as one_line

if TYPE_CHECKING:
    from indexer.library import Library

_ACTIVITIES = {
    "train": "learning",
    "learn": "learning",
    "rank": "ranking",
    "teach": "teaching",
    "index": "indexing",
    "reindex": "indexing",
    "edit": "editing",
    "read": "reading",
}


def open_library() -> "Library":
    from indexer.library import Library
    from indexer.operations.leftovers import clear_killed_restore
    from indexer.settings import Settings

    library = Library(Settings.from_environment())
    clear_killed_restore(library)
    return library


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress_bar(activity: str, total: int | None = None) -> Iterator[Any]:
    """Redrawn seldom when it goes to a file, and not at all for work of under a second."""
    from tqdm.contrib.logging import tqdm_logging_redirect

    interval = 0.2 if sys.stderr.isatty() else 15
    with tqdm_logging_redirect(
        desc=activity, total=total, unit=" photos", delay=1, mininterval=interval, smoothing=0.05
    ) as bar:
        yield bar


def finish_with_progress(
    library: "Library", batch_ids: Set[int] | None = None, *, upkeep: bool = True
) -> None:
    from indexer.catalog.jobs import Stage, Urgency
    from indexer.pipeline.waiting import finish_work

    with progress_bar("Tagging") as bar:

        def report(owed: Counter[Stage]) -> None:
            left = owed[Stage.ENCODE]
            bar.total = max(bar.total or 0, bar.n + left)
            if not left:
                activities = (_ACTIVITIES[stage] for stage in _ACTIVITIES if stage in +owed)
                bar.set_postfix_str(next(activities, "finishing"), refresh=False)
            bar.update(bar.total - left - bar.n)

        finish_work(library, batch_ids, report, Urgency.UPKEEP if upkeep else Urgency.IMPORT)
        bar.set_postfix_str("", refresh=False)
        bar.update((bar.total or 0) - bar.n)
