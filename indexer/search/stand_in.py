"""An index in a temporary folder, for a library whose own is missing and cannot be written."""

import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack

from indexer.search import open_engine
from indexer.search.interface import Change, SearchEngine, SearchUnavailable
from indexer.storage import scratch_folder


class StandIn:
    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._lock = threading.Lock()
        self._engine: SearchEngine | None = None
        self._version: object = None

    def at(self, version: object, read_all: Callable[[], Iterable[Change]]) -> SearchEngine:
        """It gets no changes, so it is filled again for each version of the catalog."""
        with self._lock:
            if self._engine is None:
                try:
                    self._engine = open_engine(None, self._cleanup.enter_context(scratch_folder()))
                except OSError as error:
                    raise SearchUnavailable(f"The search index cannot be made: {error}") from error
            if version != self._version:
                self._engine.rebuild(read_all)
                self._version = version
            return self._engine
