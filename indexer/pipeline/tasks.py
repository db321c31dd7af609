"""The Celery worker."""

import logging
import threading
import time
from dataclasses import replace
from functools import cache

from celery.signals import setup_logging, worker_ready
from joblib import cpu_count

from indexer.errors import Refused, Unavailable
from indexer.library import Library
from indexer.pipeline.broker import TASK, Broker
from indexer.pipeline.worker import Worker
from indexer.settings import Settings

# A task ends after about this long, so that a worker can shut down.
_TASK_SECONDS = 10.0
_SWEEP_SECONDS = 2.0

log = logging.getLogger(__name__)


def run_worker(settings: Settings, concurrency: int) -> None:
    if not (url := settings.broker_url):
        raise Refused("A worker needs TAGRANK_BROKER_URL. Without one, add and serve do the work.")
    settings = replace(settings, threads=settings.threads or max(cpu_count() // concurrency, 1))
    # Closed again at once: connections must not cross the fork.
    with Library(settings) as library:
        library.models.choose_encoder()
    broker = Broker(url, library.id)

    @cache
    def worker_of_this_child() -> Worker:
        # A model that is loaded before the fork runs on one thread.
        return Worker(Library(settings), progressive=True)

    def work() -> None:
        deadline = time.monotonic() + _TASK_SECONDS
        try:
            worker = worker_of_this_child()
        except Unavailable as error:
            log.warning("%s", error)
            return
        while worker.step_or_warn():
            if time.monotonic() > deadline:
                broker.wake()
                return

    def sweep() -> None:
        """Stands in for lost messages, and frees the jobs of workers that died."""
        while True:
            for _ in range(concurrency):
                broker.wake()
            time.sleep(_SWEEP_SECONDS)

    broker.app.task(work, name=TASK)
    worker_ready.connect(
        lambda **_: threading.Thread(target=sweep, daemon=True).start(), weak=False
    )
    # With a receiver here, Celery leaves the program's own logging alone.
    setup_logging.connect(lambda **_: None, weak=False)
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    broker.app.worker_main(["--quiet", "worker", f"--concurrency={concurrency}", *quiet])
