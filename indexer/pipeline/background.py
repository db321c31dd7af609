"""Runs the pipeline in threads of this process, for a library without a broker."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from indexer.catalog.jobs import Urgency
from indexer.library import Library
from indexer.site.running import running

# Another process may owe work, or die holding some, without waking this one.
_SWEEP_SECONDS = 1.0
_GRACE_SECONDS = 3.0


@contextmanager
def working(library: Library) -> Iterator[None]:
    """One thread takes any work. A second takes only what someone is waiting for."""
    stop = threading.Event()
    listeners = {least: threading.Event() for least in (Urgency.UPKEEP, Urgency.WAITED_FOR)}
    threads = [
        threading.Thread(target=_work, args=(library, least, woken, stop), daemon=True)
        for least, woken in listeners.items()
    ]
    library.workers.listeners = list(listeners.values())
    for thread in threads:
        thread.start()
    try:
        with running(library):
            yield
    finally:
        stop.set()
        library.workers.wake()
        library.workers.listeners = []
        for thread in threads:
            thread.join(_GRACE_SECONDS)


def _work(library: Library, least: Urgency, woken: threading.Event, stop: threading.Event) -> None:
    # Imported in the thread, so that the page does not wait for scikit-learn.
    from indexer.pipeline.worker import Worker

    worker = Worker(library, progressive=True, least=least)
    while not stop.is_set():
        woken.clear()
        if not worker.step_or_warn():
            woken.wait(_SWEEP_SECONDS)
