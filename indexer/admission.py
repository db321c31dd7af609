"""Keeps one kind of request from holding up the others.

Each kind has a lane of its own, in which a few run and some more wait for a while. The rest are
refused. Outside a request, as in a command or a worker, lanes do not apply.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from indexer.errors import Busy


class Lane:
    def __init__(self, name: str, *, running: int, waiting: int, seconds: float) -> None:
        self._name, self.seconds = name, seconds
        self.running = threading.BoundedSemaphore(running)
        self.present = threading.BoundedSemaphore(running + waiting)

    def refusal(self) -> Busy:
        return Busy(f"The server is busy with other {self._name}. Try again in a moment.")


# Together they hold fewer requests than the server has connections, which leaves room for probes.
READS = Lane("requests", running=6, waiting=150, seconds=30)
SEARCHES = Lane("searches", running=4, waiting=150, seconds=10)
# One run of a model already uses every core.
MODELS = Lane("searches by description or likeness", running=2, waiting=50, seconds=5)
IMAGES = Lane("images", running=6, waiting=300, seconds=60)
WRITES = Lane("changes", running=6, waiting=150, seconds=30)
UPLOADS = Lane("uploads", running=4, waiting=100, seconds=120)


@dataclass
class _Request:
    arrival: float
    lane: Lane | None = None
    is_running: bool = False

    def join(self, lane: Lane) -> None:
        if not lane.present.acquire(blocking=False):
            raise lane.refusal()
        self.lane = lane
        self.run()

    def run(self) -> None:
        if lane := self.lane:
            self.is_running = lane.running.acquire(timeout=lane.seconds)
            if not self.is_running:
                self.leave()
                raise lane.refusal()

    def pause(self) -> None:
        if self.lane and self.is_running:
            self.lane.running.release()
            self.is_running = False

    def leave(self) -> None:
        self.pause()
        if self.lane:
            self.lane.present.release()
            self.lane = None


_current: ContextVar[_Request | None] = ContextVar("request", default=None)


@contextmanager
def request() -> Iterator[None]:
    """Within this, somebody waits for an answer, and would rather be refused than kept waiting."""
    current = _Request(time.monotonic())
    token = _current.set(current)
    try:
        yield
    finally:
        current.leave()
        _current.reset(token)


def arrival() -> float | None:
    """When the current request came, by `time.monotonic`. None outside a request."""
    current = _current.get()
    return current.arrival if current else None


def enter(lane: Lane) -> None:
    """Move the current request to this lane. It gives up its old place before it waits."""
    current = _current.get()
    if current and current.lane is not lane:
        current.leave()
        current.join(lane)


@contextmanager
def stepping_aside() -> Iterator[None]:
    """While the current request waits for something else, another of its lane may run."""
    current = _current.get() or _Request(0)
    current.pause()
    yield
    current.run()
