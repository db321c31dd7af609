"""Lets threads that come at about the same time share one slow step, as in a group commit."""

import threading
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field

from indexer import admission


@dataclass
class _Group:
    ids: set[int] = field(default_factory=set)
    outcome: Future[None] = field(default_factory=Future)


class Gathering:
    """One step runs at a time. The ids that come meanwhile all go into the next."""

    def __init__(self, step: Callable[[Collection[int]], None]) -> None:
        self._step, self._lock = step, threading.Lock()
        self._running: _Group | None = None
        self._next: _Group | None = None

    def add(self, ids: Iterable[int]) -> None:
        """Returns after a step that began later and had these ids. Raises what that raised.

        If the step before it fails, so does this, rather than wait for a second time-out.
        """
        with self._lock:
            leads = self._next is None
            group = self._next = self._next or _Group()
            group.ids.update(ids)
            earlier = self._running
        with admission.stepping_aside():
            if leads:
                self._lead(group, earlier)
            group.outcome.result()

    def _lead(self, group: _Group, earlier: _Group | None) -> None:
        try:
            try:
                failure = earlier and earlier.outcome.exception()
            finally:
                with self._lock:
                    self._running, self._next = group, None
            if failure:
                raise failure
            self._step(group.ids)
        except BaseException as error:
            self._end(group).set_exception(error)
        else:
            self._end(group).set_result(None)

    def _end(self, group: _Group) -> Future[None]:
        with self._lock:
            self._running = None
        return group.outcome
