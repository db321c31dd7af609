"""The Celery worker: a task for each stage, and a way to go on when no message comes.

Its children are spawned on every platform, as macOS and Windows demand. So they inherit nothing:
they import this module, and find the rest in the app's configuration.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from celery import current_app, shared_task
from celery.signals import setup_logging, worker_process_init, worker_process_shutdown
from joblib import cpu_count

from indexer.catalog.jobs import Stage
from indexer.errors import Refused, Unavailable
from indexer.library import Library
from indexer.pipeline.broker import task_name
from indexer.settings import Settings
from indexer.site.running import running

if TYPE_CHECKING:
    from indexer.pipeline.worker import Worker

_SWEEP_SECONDS = 2.0
# Work that has waited for this long without a message is done without one.
_UNCALLED_SECONDS = 3.0
_LOOK_SECONDS = 1.0
_GRACE_SECONDS = 3.0
# Celery would kill a child after four seconds, which its imports take on a busy machine.
_START_SECONDS = 120.0

log = logging.getLogger(__name__)


def run_worker(
    settings: Settings,
    concurrency: int,
    set_up_logging: Callable[[], None],
    stages: Collection[Stage] = tuple(Stage),
) -> None:
    """Each child calls `set_up_logging`, so it must be a function that can be imported."""
    settings = replace(settings, threads=settings.threads or max(cpu_count() // concurrency, 1))
    if not settings.broker_url:
        raise Refused("A worker needs TAGRANK_BROKER_URL. Without one, add and serve do the work.")
    with Library(settings) as library:
        library.models.choose_encoder()
        if problem := library.sight.blindness():
            # It stays, since the files may be mounted later, and so that `doctor` hears of it.
            log.warning("This worker refuses to work for now. %s", problem)
    # Opened anew, so that the parent keeps no model in memory.
    with Library(settings) as library:
        broker = library.workers.broker
        assert broker
        broker.app.conf.update(
            include=[__name__],
            worker_pool_start_method="spawn",
            worker_proc_alive_timeout=_START_SECONDS,
            tagrank_settings=settings,
            tagrank_stages=tuple(stages),
            tagrank_set_up_logging=set_up_logging,
        )
        threading.Thread(target=_sweep, args=(library, concurrency), daemon=True).start()
        options = [
            f"--concurrency={concurrency}",
            f"--queues={','.join(map(broker.queue_name, stages))}",
            # Celery's tools cannot tell two workers of one name apart.
            f"--hostname=tagrank-{os.getpid()}@%h",
            "--task-events",
            "--without-gossip",
            "--without-mingle",
        ]
        with running(library):
            broker.app.worker_main(["--quiet", "worker", *options])


def _sweep(library: Library, concurrency: int) -> None:
    """Stands in for lost messages, and finds the jobs of workers that died."""
    while True:
        library.workers.wake_stages()
        time.sleep(_SWEEP_SECONDS / concurrency)


class _Child:
    """Does one step at a time: in a task, or in its own thread while no message comes."""

    def __init__(self, settings: Settings, stages: Collection[Stage]) -> None:
        self._settings, self._stages = settings, stages
        self._stepping, self._stopping = threading.Lock(), threading.Event()
        self._called_at = time.monotonic()

    def answer(self, stage: Stage) -> bool:
        """Do a step of this stage, unless another has to come first. Then call for the next."""
        self._called_at = time.monotonic()
        with self._stepping, suppress(Unavailable):
            library, worker = self._opened
            worked = worker.step_or_warn(stage)
            self._called_at = time.monotonic()
            if library.workers.broker:
                library.workers.broker.wake(worker.next_stages(with_others=worked))
            return worked
        return False

    def go_on_uncalled(self) -> None:
        idle_at = time.monotonic()
        while not self._stopping.wait(_LOOK_SECONDS):
            with self._stepping, suppress(Unavailable):
                worker = self._opened[1]
                uncalled = time.monotonic() - max(idle_at, self._called_at) > _UNCALLED_SECONDS
                if not worker.next_stages():
                    idle_at = time.monotonic()
                elif uncalled:
                    self._work_until_called(worker)

    def stop(self) -> None:
        self._stopping.set()
        self._stepping.acquire(timeout=_GRACE_SECONDS)

    def _work_until_called(self, worker: "Worker") -> None:
        called_at = self._called_at
        while called_at == self._called_at and not self._stopping.is_set():
            if not worker.step_or_warn():
                return

    @cached_property
    def _opened(self) -> tuple[Library, "Worker"]:
        # Imported here, since the parent has no use for scikit-learn.
        from indexer.pipeline.worker import Worker

        try:
            library = Library(self._settings)
        except Unavailable as error:
            log.warning("%s", error)
            raise
        return library, Worker(library, progressive=True, only=self._stages)


@cache
def _child() -> _Child:
    return _Child(current_app.conf.tagrank_settings, current_app.conf.tagrank_stages)


def _register(stage: Stage) -> None:
    def run() -> bool:
        return _child().answer(stage)

    shared_task(run, name=task_name(stage))


def _keep_our_logging(**_: Any) -> None:
    """With a receiver here, Celery leaves the program's own logging alone."""


def _start_child(**_: Any) -> None:
    current_app.conf.tagrank_set_up_logging()
    threading.Thread(target=_child().go_on_uncalled, name="uncalled", daemon=True).start()


def _stop_child(**_: Any) -> None:
    _child().stop()


for _stage in Stage:
    _register(_stage)
setup_logging.connect(_keep_our_logging)
worker_process_init.connect(_start_child)
worker_process_shutdown.connect(_stop_child)
