"""Tells a library's workers that there is work: the threads of this process, and Celery's."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from indexer.pipeline.broker import Broker


class Workers:
    def __init__(self, broker_url: str | None, library_id: str) -> None:
        self._broker_url, self._library_id = broker_url, library_id
        # One event for each thread of this process that waits for work.
        self.listeners: list[threading.Event] = []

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
        """Call it after the commit that owes the work."""
        for listener in self.listeners:
            listener.set()
        if self.broker:
            self.broker.wake()
