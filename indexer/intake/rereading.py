"""Reads known photos' files again, without a scan of their folders."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

from more_itertools import map_reduce

from indexer.catalog import photos, sources
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Urgency
from indexer.catalog.photos import StoredPhoto
from indexer.catalog.sources import Source
from indexer.intake.arrivals import Arrival
from indexer.intake.judging import folder_origin, judged_in_order, read_file
from indexer.intake.registering import Registrar
from indexer.photo_files import PhotoFiles
from indexer.reading import flickr
from indexer.reading.discovery import discover
from indexer.reading.records import Candidate, Keyword, Listing, UnreadableFile
from indexer.terminal import one_line

log = logging.getLogger(__name__)


class Rereader:
    def __init__(
        self, catalog: Catalog, files: PhotoFiles, batch_hours: int, urgency: Urgency
    ) -> None:
        self._catalog, self._files = catalog, files
        self._batch_hours, self._urgency = batch_hours, urgency
        self._arriving: set[tuple[str, str]] = set()

    def read(self, photo_ids: Iterable[int]) -> None:
        """Those of their files that have changed, or whose details were never read."""
        with self._catalog.reading() as connection:
            known = photos.load(connection, photo_ids)
            own = [
                id for id, each in known.items() if not each.item and each.standing != "reference"
            ]
            places = sources.files_of(connection, own)
        for owner, theirs in map_reduce(places, lambda each: each.owner).items():
            self._read_folders(owner, [each for each in theirs if each.path.is_absolute()])
            uploads = (each for each in theirs if not each.path.is_absolute())
            unread = [each for each in uploads if each.details is None]
            arrivals = (self._read_upload(each, known[each.photo_id]) for each in unread)
            self._register(owner, list(filter(None, arrivals)))

    def _read_folders(self, owner: str, places: Sequence[Source]) -> None:
        current = {(each.path, each.signature) for each in places if each.details is not None}
        changed = [
            each
            for each in discover(place.path for place in places)
            if isinstance(each, Candidate) and (each.path, each.signature) not in current
        ]
        with self._catalog.reading() as connection:
            listed = sources.listed_keywords(connection, {each.photo_id for each in places})

        def read(some: Sequence[Candidate]) -> list[Arrival]:
            outcomes = (_read_in_folder(each, owner, listed.get(each.path, ())) for each in some)
            arrivals = list(filter(None, outcomes))
            self._arriving.update((owner, each.digest) for each in arrivals)
            return arrivals

        for arrivals in judged_in_order(self._catalog, self._files, changed, read):
            self._register(owner, arrivals)

    def _read_upload(self, place: Source, photo: StoredPhoto) -> Arrival | None:
        from indexer.reading.description import describe

        try:
            with self._files.on_disk(place.path) as path:
                description = describe(Candidate(path, name=photo.name))
        except (UnreadableFile, OSError) as error:
            log.debug("%s", one_line(f"{photo.name}: {error}"))
            return None
        unused = folder_origin(place.path.parent)
        return Arrival(photo.owner, place.path, photo.name, "", photo.digest, description, unused)

    def _register(self, owner: str, arrivals: Sequence[Arrival]) -> None:
        if not arrivals:
            return
        with self._catalog.writing([owner]) as connection:
            # A photo may have been erased meanwhile, or handed to another owner.
            kept = sources.at_locations(connection, {each.location for each in arrivals})
            Registrar(
                connection, self._files, self._batch_hours, self._urgency, self._arriving
            ).register([each for each in arrivals if (owner, each.location) in kept])


def _read_in_folder(candidate: Candidate, owner: str, listed: Sequence[Keyword]) -> Arrival | None:
    """A manifest's `listed` keywords tell whether "Example, Pat" in the file is one or two."""
    listing = Listing(candidate.path, 0, keywords=tuple(listed))
    try:
        arrival = read_file(replace(candidate, listing=listing), owner)
    except (UnreadableFile, OSError) as error:
        log.debug("%s", one_line(f"{candidate.path}: {error}"))
        return None
    described = arrival.description
    # A scan of the whole export may have found its JSON file further away than this does.
    if flickr.may_have_record(candidate.path.name) and "json" not in described.keyword_lists:
        described = replace(described, complete=False)
    return replace(arrival, description=described, listing=None)
