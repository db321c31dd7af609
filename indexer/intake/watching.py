"""Keeps the catalog in line with folders, for as long as `serve` runs.

It looks again and again rather than listen for events, which network drives do not send.
"""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from indexer.catalog import facts, owners
from indexer.errors import Unavailable
from indexer.intake.adding import Intake, find
from indexer.library import Library
from indexer.names import owner_name
from indexer.reading.discovery import Found
from indexer.reading.exclusions import Exclusions
from indexer.reading.records import Candidate, Inventory

_LEAST_PAUSE_SECONDS = 2.0
# A large folder is looked at less often, so that looking takes a twentieth of one core.
_PAUSE_PER_SECOND_OF_LOOKING = 20
# A file that changed more recently than this may still be being copied.
_QUIET_SECONDS = 5.0

log = logging.getLogger(__name__)


class Watcher:
    def __init__(
        self,
        library: Library,
        paths: Sequence[Path],
        owner: str | None = None,
        exclude: Sequence[str] = (),
    ) -> None:
        Exclusions(exclude)  # so that a bad pattern is refused before the first look
        self._library, self._paths, self._exclude = library, paths, exclude
        self._owner = None if owner is None else owner_name(owner)
        self._unseen_owner: str | None = None
        self._seen: set[int] | None = None
        self._handled: set[int] = set()

    def look(self) -> float:
        """Add what has changed and come to rest. Returns how long to wait before looking again."""
        self._check_owner()
        started = time.monotonic()
        found = {hash(each): each for each in find(self._library, self._paths, self._exclude)}
        pause = _PAUSE_PER_SECOND_OF_LOOKING * (time.monotonic() - started)
        fresh = {key: each for key, each in found.items() if key not in self._handled}
        ready = {key: each for key, each in fresh.items() if self._at_rest(key, each)}
        self._seen = set(found)
        if ready:
            intake = Intake(self._library, self._owner)
            intake.register(intake.select_changed(ready.values()))
        self._handled = (self._handled & self._seen) | ready.keys()
        return max(pause if len(ready) == len(fresh) else pause / 4, _LEAST_PAUSE_SECONDS)

    def _check_owner(self) -> None:
        """An account can be removed while the folders are watched."""
        with self._library.catalog.reading() as connection:
            owner = self._owner or facts.get(connection, "default_owner")
            unseen = owner if owners.lacking_account(connection, [owner]) else None
        if unseen and unseen != self._unseen_owner:
            log.warning(
                "The watched folders' photos go to %s, who has no account, so no user sees them. "
                "Make the account, or start `tagrank serve` with another --owner.",
                unseen,
            )
        self._unseen_owner = unseen

    def _at_rest(self, key: int, found: Found) -> bool:
        """Unchanged since the last look. At the first look, a file's age has to do."""
        # Until then, a file that is being moved would pass for deleted.
        if isinstance(found, Inventory):
            return self._seen is None or key in self._seen
        if not isinstance(found, Candidate):
            return True
        if self._seen is None:
            return time.time() - found.modified > _QUIET_SECONDS
        return key in self._seen


@contextmanager
def watching(
    library: Library, paths: Sequence[Path], owner: str | None = None, exclude: Sequence[str] = ()
) -> Iterator[None]:
    watcher, stop = Watcher(library, paths, owner, exclude), threading.Event()

    def watch() -> None:
        pause = 0.0
        while not stop.wait(pause):
            try:
                pause = watcher.look()
            except Unavailable as error:
                log.warning("New photos will be added later: %s", error)
                pause = 5 * _LEAST_PAUSE_SECONDS

    threading.Thread(target=watch, name="watcher", daemon=True).start()
    try:
        yield
    finally:
        stop.set()
