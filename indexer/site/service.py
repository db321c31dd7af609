"""What a site may do with its items. Each call survives any crash once it has returned."""

import logging
from collections.abc import Collection
from contextlib import suppress
from typing import BinaryIO

from indexer.catalog import changes, erasing, owners, sources
from indexer.catalog.changes import Change
from indexer.catalog.jobs import Urgency
from indexer.errors import NotFound, Refused, Unavailable
from indexer.intake.arrivals import location_of
from indexer.intake.receiving import Received, name_of, receive
from indexer.library import Library
from indexer.reading.records import UnreadableFile
from indexer.site import documents, recording, upkeep
from indexer.site.documents import Report
from indexer.site.fetching import MAX_BYTES
from indexer.site.messages import Put, item_id, site_owner
from indexer.site.recording import Recorder

_ERASED_AT_ONCE = 200

log = logging.getLogger(__name__)


class Service:
    def __init__(self, library: Library) -> None:
        self._library, self._catalog = library, library.catalog
        self._batch_hours = library.settings.batch_hours

    def put(self, put: Put, file: tuple[BinaryIO, str] | None = None) -> Change:
        """`file` has the bytes and their name, for an item without a source."""
        if (put.source is None) == (file is None):
            raise Refused("An item needs either a source or its bytes.")
        if put.source is not None:
            self._library.originals.fetcher.sources.require(put.source)
        upload = self._receive(*file) if file else None
        try:
            with recording.writing(self._catalog, [put.id], [put.owner]) as connection:
                Recorder(connection, self._batch_hours, Urgency.WAITED_FOR).put(put, upload)
                change = changes.load(connection, [put.id])[put.id]
        except BaseException:
            if upload:
                self._take_back(put, upload)
            raise
        self._library.workers.wake()
        if upload:
            self._sweep()
        return change

    def get(self, id: str) -> Report:
        for report in documents.report(self._library, [item_id(id)]):
            if report.change.state != "deleted":
                return report
        raise NotFound("There is no such item.")

    def changes(self, after: str, most: int) -> tuple[list[Change], str]:
        with self._catalog.following() as (connection, mark):
            return changes.page(connection, mark, after, most)

    def delete(self, id: str, version: int | None = None) -> None:
        with recording.writing(self._catalog, [item_id(id)]) as connection:
            erased = Recorder(connection, self._batch_hours, Urgency.WAITED_FOR).delete(id, version)
        if erased:
            self._after_erasing([erased])

    def delete_owner(self, typed: str) -> None:
        """In steps, so that no other writer waits long. If it is cut short, call it again."""
        name, ids = site_owner(typed), list[int]()
        while True:
            with self._catalog.writing([name]) as connection:
                owner = owners.spelling(connection, name)
                some = erasing.photos_of(connection, owner, _ERASED_AT_ONCE)
                if not some:
                    erasing.erase_name(connection, owner)
                    break
                erasing.erase_photos(connection, some, Urgency.WAITED_FOR)
            ids += some
        self._after_erasing(ids)

    def _after_erasing(self, ids: Collection[int]) -> None:
        """Workers see to all of this too, but a site may look at once."""
        self._library.index.show_now(ids)
        self._sweep()
        with suppress(Unavailable):
            upkeep.forget_if_due(self._library)

    def _sweep(self) -> None:
        try:
            self._library.files.sweep()
        except (Unavailable, OSError) as error:
            log.debug("The files will be deleted later: %s", error)

    def _receive(self, file: BinaryIO, filename: str) -> Received:
        name = name_of(filename)
        try:
            return receive(self._library.files, file, name, MAX_BYTES)
        except UnreadableFile as error:
            raise Refused(f"{name}: {error}") from error
        except OSError as error:
            raise Unavailable(f"{name}: {error.strerror}. Nothing was kept.") from error

    def _take_back(self, put: Put, upload: Received) -> None:
        """A commit may go through although its answer is lost. In doubt, the file stays."""
        with suppress(Unavailable, OSError):
            with self._catalog.writing([put.owner]) as connection:
                owner = owners.spelling(connection, put.owner)
                registered = sources.find(connection, owner, location_of(upload.path))
            if not registered:
                self._library.files.delete([upload.path])
