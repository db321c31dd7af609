"""The threads that serve a site beside the pipeline, so that none of its servers delays tagging."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from indexer.errors import Unavailable
from indexer.library import Library
from indexer.site import receivers, upkeep
from indexer.site.delivering import deliver

_DELIVERY_SECONDS, _UPKEEP_SECONDS, _CRASH_SECONDS = 0.25, 1.0, 30.0
_LONGEST_PAUSE, _WARNING_SECONDS = 5.0, 60.0
_GRACE_SECONDS = 3.0

log = logging.getLogger(__name__)


@contextmanager
def running(library: Library) -> Iterator[None]:
    """Any number of processes may. It raises Refused at once for a setting that is wrong."""
    stop = threading.Event()
    _ = library.originals
    chores: dict[Callable[[], object], float] = {
        partial(upkeep.retry_sources, library): _UPKEEP_SECONDS,
        partial(upkeep.forget_if_due, library): _UPKEEP_SECONDS,
        partial(upkeep.fail_crashed, library): _CRASH_SECONDS,
        library.files.sweep: _UPKEEP_SECONDS,
    }
    for name in receivers.names(library.settings):
        receiver = receivers.open_receiver(library, name)
        chores[partial(deliver, library.catalog, receiver)] = _DELIVERY_SECONDS
    if library.settings.broker_url:
        from indexer.site.tasks import consume

        chores[partial(consume, library, stop)] = _UPKEEP_SECONDS
    threads = [
        threading.Thread(target=_repeat, args=(*each, stop), name="site", daemon=True)
        for each in chores.items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))


def _repeat(chore: Callable[[], object], seconds: float, stop: threading.Event) -> None:
    """Without a pause while the chore says that there is more to do."""
    pause, quiet_until = 0.0, 0.0
    while not stop.wait(pause):
        try:
            pause = 0 if chore() else seconds
        except Exception as error:
            pause = max(seconds, min(2 * pause, _LONGEST_PAUSE))
            if time.monotonic() > quiet_until:
                quiet_until = time.monotonic() + _WARNING_SECONDS
                foreseen = isinstance(error, Unavailable | OSError)
                log.warning("%s It will be tried again.", error, exc_info=not foreseen)
