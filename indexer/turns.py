"""Waiting for a lock that a frozen process may be holding."""

import logging
import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial

from indexer import admission
from indexer.errors import Busy

# How long a writer waits while no other writer of its process gets through.
REQUEST_SECONDS = 4.0
COMMAND_SECONDS = 60.0
# Once the lock is known to be stuck, a request only looks whether it still is.
_LOOK_SECONDS = 0.5
_STUCK_FOR_SECONDS = 10.0

# Waits for a lock for at most the given seconds, and says whether it has it.
Attempt = Callable[[float], bool]

log = logging.getLogger(__name__)


def patience() -> float:
    """How many seconds to wait for a lock."""
    return COMMAND_SECONDS if admission.arrival() is None else REQUEST_SECONDS


@dataclass
class _Line:
    head: threading.Lock = field(default_factory=threading.Lock)
    members: int = 0
    last_finished: float = -math.inf
    last_stuck: float = -math.inf

    def is_stuck(self, now: float) -> bool:
        return self.last_stuck > max(self.last_finished, now - _STUCK_FOR_SECONDS)


class Turns:
    """The threads of a process queue here, and the first in each line asks for the lock itself."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._lines: dict[Hashable, _Line] = {}
        self._changing_lines = threading.Lock()
        # What happened last in any line. While nobody at all gets through, every line is stuck.
        self._overall = _Line()

    @contextmanager
    def take(self, try_lock: Attempt) -> Iterator[None]:
        """The caller unlocks what `try_lock` locked."""
        with self.first_in(None) as wait:
            wait(try_lock)
            yield

    @contextmanager
    def first_in(self, name: Hashable) -> Iterator[Callable[[Attempt], None]]:
        """Gives the function that waits for the lock. The line None is for everything."""
        with self._joining(name) as line, ExitStack() as stack:
            wait = partial(self._wait, line, time.monotonic())
            if not line.head.acquire(blocking=False):
                # One owner's requests must not fill the lane, and so keep the others waiting.
                with nullcontext() if name is None else admission.stepping_aside():
                    wait(lambda seconds: line.head.acquire(timeout=min(seconds, _LOOK_SECONDS)))
                    stack.callback(line.head.release)
            else:
                stack.callback(line.head.release)
            try:
                yield wait
            except Busy:
                line.last_stuck = self._overall.last_stuck = time.monotonic()
                raise
            line.last_finished = self._overall.last_finished = time.monotonic()

    def refusal(self) -> Busy:
        return Busy(f"Another writer is holding {self._what}. Try again in a moment.")

    @contextmanager
    def _joining(self, name: Hashable) -> Iterator[_Line]:
        with self._changing_lines:
            now = time.monotonic()
            self._lines = {
                key: each for key, each in self._lines.items() if each.members or each.is_stuck(now)
            }
            line = self._lines.setdefault(name, _Line())
            line.members += 1
        try:
            yield line
        finally:
            with self._changing_lines:
                line.members -= 1

    def _wait(self, line: _Line, asked: float, attempt: Attempt) -> None:
        warned = False
        while not attempt(max(self._seconds_left(line, asked), 0)):
            now = time.monotonic()
            stuck = now - max(asked, line.last_finished) >= REQUEST_SECONDS
            if stuck:
                line.last_stuck = self._overall.last_stuck = now
            if self._seconds_left(line, asked) <= 0:
                raise self.refusal()
            if stuck and not warned:
                log.warning("Waiting for another writer, which is holding %s.", self._what)
                warned = True

    def _seconds_left(self, line: _Line, asked: float) -> float:
        now, arrival = time.monotonic(), admission.arrival()
        since = max(asked, line.last_finished)
        if arrival is None:
            return since + COMMAND_SECONDS - now
        # Otherwise each request that queued behind the first would wait as long again.
        if line.is_stuck(now) or self._overall.is_stuck(now):
            return arrival + _LOOK_SECONDS - now
        return since + REQUEST_SECONDS - now
