"""The encode stage's dealings with items: fetches their originals, and notes how that went."""

import time
from collections.abc import Collection, Iterator, Mapping, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from indexer.catalog import Connection, items, photos, rankings, reconciling
from indexer.catalog.failures import Failed, printable
from indexer.catalog.items import Item
from indexer.catalog.jobs import Urgency
from indexer.catalog.photos import StoredPhoto
from indexer.intake.arrivals import digest_of
from indexer.intake.receiving import suffix_of
from indexer.reading.records import Candidate, Description, UnreadableFile
from indexer.settings import Settings
from indexer.site.fetching import Fetcher, SourceFailing
from indexer.site.recording import Recorder
from indexer.storage import scratch_folder

_AT_ONCE = 16
# The pauses double up to the longest, so the tries span about a day.
_MOST_TRIES, _LONGEST_PAUSE = 300, 300


class Fetched(NamedTuple):
    path: Path
    digest: str
    description: Description


Outcome = Fetched | UnreadableFile | SourceFailing


class Originals:
    def __init__(self, settings: Settings) -> None:
        self.fetcher, self._batch_hours = Fetcher(settings.sources), settings.batch_hours

    @contextmanager
    def fetching(self, sources: Mapping[StoredPhoto, str]) -> Iterator[dict[int, Outcome]]:
        """By photo. The copies last as long as the context."""
        if not sources:
            yield {}
            return
        with scratch_folder() as folder:
            with ThreadPoolExecutor(_AT_ONCE) as pool:
                outcomes = list(pool.map(partial(self._fetch, folder), sources, sources.values()))
            yield {photo.id: each for photo, each in zip(sources, outcomes, strict=True)}

    def settle(
        self,
        connection: Connection,
        ids: Collection[int],
        fetched: Mapping[int, Outcome],
        failed: Mapping[int, Failed],
        encoded_before: Set[int],
        urgency: Urgency,
    ) -> list[Failed]:
        """Store how reading these items went. Returns the failures that are final."""
        recorder, final = Recorder(connection, self._batch_hours, urgency), []
        rows, said = photos.load(connection, ids), items.load(connection, ids)
        for id, item in said.items():
            outcome, origin = fetched.get(id), item.source or str(rows[id].path)
            settled = item._replace(pending=False, cause=None, tries=0, retry_at=None)
            if id not in failed:
                digest = outcome.digest if isinstance(outcome, Fetched) else rows[id].digest
                if isinstance(outcome, Fetched):
                    recorder.describe(rows[id], item, digest, outcome.description)
                if digest != item.read_digest:
                    items.await_ranking(connection, [id])
                settled = settled._replace(read_from=origin, read_digest=digest)
            elif isinstance(outcome, SourceFailing) and item.tries < _MOST_TRIES:
                settled = _paused(item, str(outcome))
            elif not (id in encoded_before and item.read_from == origin):
                # The features that it may have are another picture's.
                items.hide(connection, [id])
                settled = settled._replace(cause=printable(failed[id].cause))
                final.append(failed[id])
            items.store(connection, [settled])
        reconciling.reconcile(connection, said.keys(), urgency)
        rankings.publish(connection, said.keys(), urgency)
        return final

    def _fetch(self, folder: Path, photo: StoredPhoto, address: str) -> Outcome:
        from indexer.reading.description import describe

        target = folder / f"{photo.id}{suffix_of(photo.name)}"
        try:
            self.fetcher.fetch(address, target)
            return Fetched(target, digest_of(target), describe(Candidate(target, name=photo.name)))
        except (UnreadableFile, SourceFailing) as error:
            return error


def _paused(item: Item, cause: str) -> Item:
    retry_at = time.time() + min(2**item.tries, _LONGEST_PAUSE)
    return item._replace(pending=True, cause=cause, tries=item.tries + 1, retry_at=retry_at)
