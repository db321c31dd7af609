"""The embedded engine's folder: which file is the index, who may write, and the swap.

The file `live` names the index in use, and `next` names one that is being rebuilt. Writers take
turns by a file lock, and write to both. Readers take no lock.
"""

import sqlite3
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
from more_itertools import chunked

from indexer import admission
from indexer.errors import Busy
from indexer.query.tree import Query
from indexer.search.embedded import database, forgetting, released, writing
from indexer.search.embedded.searching import Searcher
from indexer.search.embedded.snapshot import Snapshot
from indexer.search.interface import (
    Change,
    Facets,
    IndexMissing,
    Page,
    Removal,
    SearchRequest,
    SearchUnavailable,
    TagCount,
)
from indexer.turns import Turns

_CHUNK = 2 * writing.FULL_SEGMENT
_Answer = TypeVar("_Answer")


class EmbeddedEngine:
    _format, _snapshot_type = database.FORMAT, Snapshot

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._snapshots: dict[Path, Snapshot] = {}
        self._turns = Turns("the search index")
        self._anchor: database.Anchor | None = None

    def search(self, request: SearchRequest) -> Page:
        return self._ask(request.viewer, lambda searcher: searcher.search(request))

    def facets(self, request: SearchRequest, limit: int = 20) -> Facets:
        return self._ask(request.viewer, lambda searcher: searcher.facets(request, limit))

    def counts(self, request: SearchRequest, queries: Sequence[Query]) -> list[int]:
        return self._ask(request.viewer, lambda searcher: searcher.counts(request, queries))

    def tag_counts(self, viewer: str | None, prefix: str = "", limit: int = 20) -> list[TagCount]:
        return self._ask(viewer, lambda searcher: searcher.tag_counts(prefix, limit))

    def versions(self) -> Iterator[tuple[int, int]]:
        with _plain_errors(), database.transaction(self._index("live")) as db:
            yield from db.execute(
                "SELECT id, version FROM versions WHERE segment AND NOT missing ORDER BY id"
            )

    def write(self, changes: Iterable[Change]) -> None:
        for chunk in chunked(changes, _CHUNK):
            with self._turn_to_write():
                with suppress(IndexMissing):
                    _apply(self._index("next"), chunk)
                _apply(self._index("live"), chunk)

    def rebuild(self, read_all: Callable[[], Iterable[Change]]) -> None:
        with self._turn_to_write():
            if not self._usable("next"):
                self._start_next()
            new = self._index("next")
        for chunk in chunked(read_all(), _CHUNK):
            with self._turn_to_write():
                if self._swapped_in(new):
                    return
                _apply(new, chunk)
        with self._turn_to_write():
            if not self._swapped_in(new):
                (self.folder / "next").replace(self.folder / "live")
                self._delete_indexes(keep=new)

    def released(self) -> "EmbeddedEngine":
        return _Released(self.folder)

    def ready(self) -> bool:
        with _plain_errors():
            return self._usable("live")

    def ping(self) -> None:
        if self.ready():
            # While a frozen process holds the lock, no change reaches the index.
            with self._turn_to_write():
                pass

    def drop(self) -> None:
        with self._turn_to_write():
            for role in ("next", "live"):
                (self.folder / role).unlink(missing_ok=True)
            self._delete_indexes(keep=None)

    def _ask(self, viewer: str | None, question: Callable[[Searcher], _Answer]) -> _Answer:
        with _plain_errors():
            path = self._index("live")
            try:
                return self._ask_file(path, viewer, question)
            except IndexMissing:
                # A rebuild may have swapped the file between reading its name and opening it.
                return self._ask_file(self._index("live"), viewer, question)

    def _ask_file(
        self, path: Path, viewer: str | None, question: Callable[[Searcher], _Answer]
    ) -> _Answer:
        with database.transaction(path, format=self._format) as db:
            if admission.arrival() is not None and not (self._anchor and self._anchor.path == path):
                self._anchor = database.Anchor(path)
            segments = db.execute("SELECT id, alive FROM segments ORDER BY id").fetchall()
            sizes = {segment: len(alive) for segment, alive in segments}
            snapshot = self._snapshots.get(path)
            if snapshot is None or snapshot.sizes != sizes:
                snapshot = self._snapshot_type(db, sizes, snapshot)
                self._snapshots = {path: snapshot}
            alive = np.frombuffer(b"".join(alive for _, alive in segments), bool)
            return question(Searcher(db, snapshot, alive, viewer))

    def _index(self, role: str) -> Path:
        try:
            return self.folder / f"{uuid.UUID((self.folder / role).read_text())}.sqlite"
        except (FileNotFoundError, ValueError):
            raise IndexMissing from None

    def _usable(self, role: str) -> bool:
        with suppress(IndexMissing), database.transaction(self._index(role)):
            return True
        return False

    def _start_next(self) -> None:
        name = uuid.uuid4()
        database.create(self.folder / f"{name}.sqlite")
        (self.folder / "next").write_text(str(name))

    def _swapped_in(self, new: Path) -> bool:
        """Whether another rebuild has finished first. Raises if the new index was lost instead."""
        with suppress(IndexMissing):
            if self._index("next") == new:
                return False
        if self._index("live") != new:
            raise IndexMissing
        return True

    def _delete_indexes(self, keep: Path | None) -> None:
        for path in self.folder.glob("*.sqlite*"):
            if keep is None or path.stem != keep.stem:
                # Windows refuses while a search has it open. The next rebuild tries again.
                with suppress(OSError):
                    path.unlink()

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        # Slow to import, and a search does not need it.
        from filelock import FileLock, Timeout

        def try_lock(seconds: float) -> bool:
            with suppress(Timeout):
                held.enter_context(lock.acquire(min(seconds, 1), poll_interval=0.002))
            return lock.is_locked

        lock, held = FileLock(self.folder / "lock"), ExitStack()
        with _plain_errors():
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._turns.take(try_lock), held:
                yield


class _Released(EmbeddedEngine):
    _format, _snapshot_type = released.FORMAT, released.ReleasedSnapshot


def _apply(path: Path, changes: list[Change]) -> None:
    with database.transaction(path, writing=True) as db:
        writing.apply(db, changes)
        removing = any(isinstance(change, Removal) for change in changes)
        forgotten = removing and forgetting.forget_departed(db)
    if forgotten:
        database.empty_log(path)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except Busy as error:
        raise SearchUnavailable(str(error)) from error
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SearchUnavailable(f"The search index cannot be used: {cause}.") from error
