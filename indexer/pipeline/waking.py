"""Tells a library's workers that there is work: the threads of this process, and Celery's."""

import threading
import time
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from indexer.catalog import jobs
from indexer.catalog.database import Catalog
from indexer.errors import Unavailable

if TYPE_CHECKING:
    from indexer.pipeline.broker import Broker

# A stream of changes wakes Celery's workers this often at most.
_APART_SECONDS = 0.25


class Workers:
    def __init__(self, broker_url: str | None, library_id: str, catalog: Catalog) -> None:
        self._broker_url, self._library_id, self._catalog = broker_url, library_id, catalog
        # One event for each thread of this process that waits for work.
        self.listeners: list[threading.Event] = []
        self._waking = threading.Lock()
        self._next_at = 0.0

    @cached_property
    def broker(self) -> "Broker | None":
        if not self._broker_url:
            return None
        # Celery is slow to import.
        from indexer.pipeline.broker import Broker

        return Broker(self._broker_url, self._library_id)

    def exist(self) -> bool:
        return bool(self._broker_url or self.listeners)

    def wake(self) -> None:
        """Call it after the commit that owes the work. It waits for no server."""
        for listener in self.listeners:
            listener.set()
        if self.broker and self._waking.acquire(blocking=False):
            # A command that ends now waits for it.
            threading.Thread(target=self._wake_soon, name="waking", daemon=False).start()

    def wake_stages(self) -> None:
        """Send a message for each stage that has work."""
        with suppress(Unavailable):
            with self._catalog.reading() as connection:
                ready = jobs.ready(connection)
            if self.broker:
                self.broker.wake(ready)

    def _wake_soon(self) -> None:
        time.sleep(max(self._next_at - time.monotonic(), 0))
        self._next_at = time.monotonic() + _APART_SECONDS
        self._waking.release()
        self.wake_stages()
