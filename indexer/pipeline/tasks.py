"""The Celery worker.

Its children are spawned on every platform, as macOS and Windows demand. So they inherit nothing:
they import this module, and find the rest in the app's configuration.
"""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from celery import current_app, shared_task
from celery.signals import setup_logging, worker_process_init, worker_ready
from joblib import cpu_count

from indexer.errors import Refused, Unavailable
from indexer.library import Library
from indexer.pipeline.broker import TASK, Broker
from indexer.settings import Settings

if TYPE_CHECKING:
    from indexer.pipeline.worker import Worker

# A task ends after about this long, so that a worker can shut down.
_TASK_SECONDS = 10.0
_SWEEP_SECONDS = 2.0
# Celery would kill a child after four seconds, which its imports take on a busy machine.
_START_SECONDS = 120.0

log = logging.getLogger(__name__)


def run_worker(settings: Settings, concurrency: int, set_up_logging: Callable[[], None]) -> None:
    """Each child calls `set_up_logging`, so it must be a function that can be imported."""
    if not (url := settings.broker_url):
        raise Refused("A worker needs TAGRANK_BROKER_URL. Without one, add and serve do the work.")
    settings = replace(settings, threads=settings.threads or max(cpu_count() // concurrency, 1))
    with Library(settings) as library:
        library.models.choose_encoder()
        if problem := library.sight.blindness():
            # It stays, since the files may be mounted later, and so that `doctor` hears of it.
            log.warning("This worker refuses to work for now. %s", problem)
    broker = Broker(url, library.id)
    broker.app.conf.update(
        include=[__name__],
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=_START_SECONDS,
        tagrank_settings=settings,
        tagrank_set_up_logging=set_up_logging,
    )
    sweeper = threading.Thread(target=_sweep, args=(broker, concurrency), daemon=True)
    worker_ready.connect(lambda **_: sweeper.start(), weak=False)
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    broker.app.worker_main(["--quiet", "worker", f"--concurrency={concurrency}", *quiet])


def _sweep(broker: Broker, concurrency: int) -> None:
    """Stands in for lost messages, and frees the jobs of workers that died."""
    while True:
        for _ in range(concurrency):
            broker.wake()
        time.sleep(_SWEEP_SECONDS)


def _work() -> None:
    deadline = time.monotonic() + _TASK_SECONDS
    try:
        library, worker = _open(current_app.conf.tagrank_settings)
    except Unavailable as error:
        log.warning("%s", error)
        return
    while worker.step_or_warn():
        if time.monotonic() > deadline:
            library.workers.wake()
            return


@cache
def _open(settings: Settings) -> tuple[Library, "Worker"]:
    # Imported here, since the parent has no use for scikit-learn.
    from indexer.pipeline.worker import Worker

    library = Library(settings)
    return library, Worker(library, progressive=True)


def _keep_our_logging(**_: Any) -> None:
    """With a receiver here, Celery leaves the program's own logging alone."""


def _start_logging(**_: Any) -> None:
    current_app.conf.tagrank_set_up_logging()


shared_task(_work, name=TASK)
setup_logging.connect(_keep_our_logging)
worker_process_init.connect(_start_logging)
