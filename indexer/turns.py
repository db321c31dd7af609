"""Waiting for a lock that a frozen process may be holding."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from indexer import admission
from indexer.errors import Busy

# How long a writer waits while no other writer of its process gets through.
REQUEST_SECONDS = 4.0
COMMAND_SECONDS = 60.0
# Once the lock is known to be stuck, a request only looks whether it still is.
_LOOK_SECONDS = 0.5
_STUCK_FOR_SECONDS = 10.0

log = logging.getLogger(__name__)


def patience() -> float:
    """How many seconds to wait for a lock."""
    return COMMAND_SECONDS if admission.arrival() is None else REQUEST_SECONDS


class Turns:
    """The threads of a process queue here, and the first of them asks for the lock itself."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._queue = threading.Lock()
        self._last_finished = self._last_stuck = -math.inf

    @contextmanager
    def take(self, try_lock: Callable[[float], bool]) -> Iterator[None]:
        """`try_lock` waits for the lock for at most the given seconds. The caller unlocks it."""
        asked = time.monotonic()
        self._wait(asked, lambda seconds: self._queue.acquire(timeout=min(seconds, _LOOK_SECONDS)))
        try:
            self._wait(asked, try_lock)
            yield
            self._last_finished = time.monotonic()
        except Busy:
            self._last_stuck = time.monotonic()
            raise
        finally:
            self._queue.release()

    def refusal(self) -> Busy:
        return Busy(f"Another writer is holding {self._what}. Try again in a moment.")

    def _wait(self, asked: float, attempt: Callable[[float], bool]) -> None:
        warned = False
        while not attempt(max(self._seconds_left(asked), 0)):
            now = time.monotonic()
            stuck = now - max(asked, self._last_finished) >= REQUEST_SECONDS
            if stuck:
                self._last_stuck = now
            if self._seconds_left(asked) <= 0:
                raise self.refusal()
            if stuck and not warned:
                log.warning("Waiting for another writer, which is holding %s.", self._what)
                warned = True

    def _seconds_left(self, asked: float) -> float:
        now, arrival = time.monotonic(), admission.arrival()
        since = max(asked, self._last_finished)
        if arrival is None:
            return since + COMMAND_SECONDS - now
        # Otherwise each request that queued behind the first would wait as long again.
        if self._last_stuck > max(self._last_finished, now - _STUCK_FOR_SECONDS):
            return arrival + _LOOK_SECONDS - now
        return since + REQUEST_SECONDS - now
