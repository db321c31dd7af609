"""Queues the items that a manifest lists by address, behind the site's live uploads."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from more_itertools import chunked

from indexer.catalog import changes, facts, failures, owners, photos
from indexer.catalog.failures import Failed, printable
from indexer.catalog.jobs import Urgency
from indexer.errors import Refused, Unavailable
from indexer.intake.adding import Intake, Tally
from indexer.library import Library
from indexer.names import tag_names
from indexer.photo_files import REFUSED
from indexer.reading.records import Announced
from indexer.site import recording
from indexer.site.messages import Put, item_id, site_owner
from indexer.site.receivers import fill_sink
from indexer.site.recording import Recorder
from indexer.terminal import one_line

# Their owners' live uploads wait while a transaction lasts.
_ROWS_AT_ONCE = 50

log = logging.getLogger(__name__)


def backfill(
    library: Library,
    intake: Intake,
    owner: str | None,
    advance: Callable[[int], object] = lambda _: None,
    wait: Callable[[set[int]], object] | None = None,
) -> None:
    """Queue what the intake found, and add to its tally. `wait` waits for the work on batches."""
    queued = _Backfill(library, owner, intake.tally)
    queued.queue(intake.announced, advance)
    if wait:
        awaited: set[int] = set()
        while (batch_ids := queued.batch_ids()) != awaited:
            wait(awaited := batch_ids)
        try:
            fill_sink(library)
        except Unavailable as error:
            log.warning("%s Workers will try again.", error)
    queued.conclude()


class _Backfill:
    def __init__(self, library: Library, owner: str | None, tally: Tally) -> None:
        """`owner` is for the rows that name none."""
        self._library, self._tally = library, tally
        with library.catalog.reading() as connection:
            self._owner = owner or facts.get(connection, "default_owner")
        # Whether each item that changed is new.
        self._queued: dict[str, bool] = {}
        self._rows: dict[str, Announced] = {}

    def queue(self, rows: Sequence[Announced], advance: Callable[[int], object]) -> None:
        for some in chunked(rows, _ROWS_AT_ONCE):
            self._store(some)
            self._library.workers.wake()
            advance(len(some))

    def batch_ids(self) -> set[int]:
        """As they are now. Reading an original's date moves it into another."""
        with self._library.catalog.reading() as connection:
            known = changes.load(connection, self._rows).values()
            rows = photos.load(connection, filter(None, (each.photo_id for each in known)))
        return {row.batch_id for row in rows.values()}

    def conclude(self) -> None:
        """Count the items that failed meanwhile as such."""
        with self._library.catalog.reading() as connection:
            known = changes.load(connection, self._queued).values()
        for each in known:
            if each.state == "failed":
                self._fail(self._rows[each.id], each.owner or "", each.cause or "")
            elif self._queued[each.id]:
                self._tally.added += 1
            else:
                self._tally.updated += 1
        if paused := sum(each.state == "waiting" and bool(each.cause) for each in known):
            log.warning("The sources of %d items are failing. Workers will try them again.", paused)

    def _store(self, rows: Sequence[Announced]) -> None:
        puts: list[Put] = []
        refused: list[Failed] = []
        for row in rows:
            try:
                puts.append(put := self._to_put(row))
                self._rows[put.id] = row
            except Refused as error:
                refused.append(self._fail(row, self._owner_of(row), str(error)))
        ids, names = [put.id for put in puts], set(map(self._owner_of, rows))
        with recording.writing(self._library.catalog, ids, names) as connection:
            recorder = Recorder(connection, self._library.settings.batch_hours, Urgency.IMPORT)
            known = changes.load(connection, ids)
            for put in puts:
                if recorder.put(put):
                    self._queued.setdefault(put.id, put.id not in known)
                else:
                    self._tally.unchanged += 1
            spelled = {name: owners.spelling(connection, name) for name in names}
            places = [(spelled[self._owner_of(row)], _place(row)) for row in rows]
            failures.forget_files(connection, places)
            enrolled = [
                each._replace(owner=owners.enrol(connection, each.owner)) for each in refused
            ]
            failures.record(connection, enrolled)

    def _to_put(self, row: Announced) -> Put:
        self._library.originals.fetcher.sources.require(row.source)
        listing = row.listing
        return Put(
            item_id(listing.id or row.source),
            site_owner(self._owner_of(row)),
            row.source,
            tags=listing.keywords,
            rejected=tag_names(listing.removed),
            title=listing.title or listing.caption,
            taken=listing.taken,
            precision=listing.precision,
            shared=bool(listing.shared),
            # Below whatever the site has sent itself.
            version=0,
        )

    def _owner_of(self, row: Announced) -> str:
        return row.listing.owner or self._owner

    def _fail(self, row: Announced, owner: str, cause: str) -> Failed:
        log.warning("%s, line %d: %s", one_line(row.listing.manifest), row.listing.line, cause)
        self._tally.failed.append(failed := Failed(owner, _place(row), cause))
        return failed


def _place(row: Announced) -> Path:
    return REFUSED / printable(f"{row.listing.manifest.name}, line {row.listing.line}")
