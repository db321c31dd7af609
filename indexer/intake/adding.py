"""Adds photos, folders and manifests to the catalog, where they lie."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from more_itertools import chunked

from indexer.catalog import (
    Connection,
    facts,
    failures,
    jobs,
    owners,
    photos,
    progress,
    rankings,
    scheduling,
    sources,
)
from indexer.catalog.failures import Failed
from indexer.catalog.jobs import Stage, Urgency
from indexer.catalog.sources import Known, Reading
from indexer.catalog.words import REFERENCE_PREFIX
from indexer.intake.arrivals import Arrival, location_of
from indexer.intake.judging import judged_in_order, read_file
from indexer.intake.losses import find_losses, record_losses
from indexer.intake.owning import Spellings, warn_if_unseen
from indexer.intake.places import widest_root
from indexer.intake.registering import Registrar
from indexer.library import Library
from indexer.names import owner_name
from indexer.reading.discovery import Found, survey
from indexer.reading.records import (
    Announced,
    Candidate,
    Inventory,
    Notice,
    Problem,
    Skipped,
    UnreadableFile,
)
from indexer.terminal import one_line

log = logging.getLogger(__name__)


@dataclass
class Tally:
    added: int = 0
    # Known photos whose file, sidecar or place changed, and further copies of them.
    updated: int = 0
    unchanged: int = 0
    skipped: int = 0
    # Photos whose files have been deleted since the last scan.
    missing: int = 0
    # RAW files and originals for which a new photo is shown.
    paired: int = 0
    failed: list[Failed] = field(default_factory=list)


def find(library: Library, paths: Iterable[Path], exclude: Sequence[str] = ()) -> Iterator[Found]:
    """The library may lie in the folder that it indexes, and its thumbnails are no photos."""
    return survey(paths, [library.settings.library], exclude)


def _warn(path: Path, text: str) -> None:
    """Both may hold anything, and a program's own log may well go to a terminal."""
    log.warning("%s: %s", one_line(path), one_line(text))


def _listed_owner(file: Candidate | Arrival) -> str | None:
    return file.listing.owner if file.listing else None


class Intake:
    """Registers files, and owes the rest of the work. Warnings and failures go to the log."""

    def __init__(self, library: Library, owner: str | None = None, reference: bool = False) -> None:
        self.tally = Tally()
        # Those of unchanged files too, which an interrupted run may have left untagged.
        self.batch_ids: set[int] = set()
        self.announced: list[Announced] = []
        self.skipped: list[Skipped] = []
        self._inventories: list[Inventory] = []
        self._arriving: set[tuple[str, str]] = set()
        # Whether each photo that was registered is new.
        self._photos: dict[int, bool] = {}
        self._paths: dict[int, Path] = {}
        self._library, self._reference = library, reference
        with library.catalog.reading() as connection:
            self._default_owner = facts.get(connection, "default_owner")
        self._spellings = Spellings(library.catalog)
        self._owner = self._spellings.of(owner_name(owner)) if owner else self._default_owner
        self._owners: set[str] = set()

    def select_changed(self, found: Iterable[Found]) -> list[Candidate]:
        """Count what was found, and return the files that are new or have changed."""
        candidates, problems = [], []
        for each in found:
            match each:
                case Candidate():
                    candidates.append(each)
                case Announced():
                    self.announced.append(each)
                case Problem(path, cause, owner):
                    problems.append(Failed(self._told(owner), path, cause))
                case Notice(path, text):
                    _warn(path, text)
                case Skipped():
                    self._skip(each)
                case Inventory():
                    self._inventories.append(each)
        changed = [each for some in chunked(candidates, 5000) for each in self._changed(some)]
        # A file that was added before its leader has yet to be compared with it.
        paths = {each.path for each in changed}
        led = (each for each in candidates if each.leaders and each.path not in paths)
        changed += [each for each in led if any(leader.path in paths for leader in each.leaders)]
        self.tally.unchanged += len(candidates) - len(changed)
        self._forget_mended(
            candidates, {each.path for each in changed} | {p.path for p in problems}
        )
        self._record(problems)
        return changed

    def register(
        self, candidates: Sequence[Candidate], advance: Callable[[int], object] = lambda _: None
    ) -> None:
        """Also notes the photos that have left the folders that were looked through."""
        catalog, files = self._library.catalog, self._library.files
        losses = find_losses(catalog, self._inventories)
        self._inventories = []
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:

            def read(some: Iterable[Candidate]) -> list[Arrival]:
                outcomes = list(pool.map(self._read, some))
                self._record([each for each in outcomes if isinstance(each, Failed)])
                arrivals = self._undeleted([each for each in outcomes if isinstance(each, Arrival)])
                self._arriving.update((each.owner, each.digest) for each in arrivals)
                advance(len(outcomes))
                return arrivals

            for arrivals in judged_in_order(catalog, files, candidates, read, losses):
                self._store(arrivals)
        if losses:
            self.tally.missing += record_losses(catalog, files, losses)
            self._library.workers.wake()

    def conclude(self) -> Tally:
        """The tally once the work is done, with the photos whose pixels could not be read."""
        with self._library.catalog.reading() as connection:
            failed = [
                each for each in failures.of_all_photos(connection) if each.photo_id in self._photos
            ]
            stuck = progress.list_stuck(connection, None, Stage.ENCODE)
            crashed = self._photos.keys() & (int(job.subject) for job in stuck)
            for row in photos.load(connection, crashed).values():
                failed.append(Failed(row.owner, row.path, "it crashed its worker", row.id))
        # An upload of the same bytes may have stood in for the file.
        failed = [each._replace(path=self._paths[each.photo_id or 0]) for each in failed]
        for each in failed:
            _warn(each.path, each.cause)
        warn_if_unseen(self._library.catalog, () if self._reference else self._owners)
        new = sum(self._photos[each.photo_id] for each in failed if each.photo_id)
        return replace(
            self.tally,
            added=self.tally.added - new,
            updated=self.tally.updated - (len(failed) - new),
            failed=[*self.tally.failed, *failed],
        )

    def _store(self, arrivals: Sequence[Arrival]) -> None:
        library = self._library
        files = [(self._told(_listed_owner(each)), each.path) for each in arrivals]
        concerned = {each.owner for each in arrivals} | {owner for owner, _ in files}
        with self._writing(concerned) as (connection, names):
            registrar = Registrar(
                connection,
                library.files,
                library.settings.batch_hours,
                Urgency.IMPORT,
                self._arriving,
            )
            done = registrar.register([replace(each, owner=names[each.owner]) for each in arrivals])
            failures.forget_files(connection, [(names[owner], path) for owner, path in files])
        self._library.workers.wake()
        self._owners.update(names[each.owner] for each in arrivals)
        for arrival, (photo_id, batch_id, new) in zip(arrivals, done, strict=True):
            self._paths.setdefault(photo_id, arrival.path)
            self.tally.added += new
            paired = bool(arrival.shown_as) and not new and self._photos.get(photo_id, False)
            self.tally.paired += paired
            self.tally.updated += not (new or paired)
            self.batch_ids.add(batch_id)
            self._photos.setdefault(photo_id, new)

    def _skip(self, skipped: Skipped) -> None:
        self.skipped.append(skipped)
        self.tally.skipped += 1

    def _undeleted(self, arrivals: list[Arrival]) -> list[Arrival]:
        """Without what Takeout brought from the trash, unless a manifest or the library has it."""
        deleted = {
            each.location for each in arrivals if each.description.deleted and not each.listing
        }
        if deleted:
            with self._library.catalog.reading() as connection:
                deleted -= sources.known_locations(connection, deleted)
        for each in arrivals:
            if each.location in deleted:
                self._skip(Skipped(each.path, "deleted in Google Photos"))
        return [each for each in arrivals if each.location not in deleted]

    def _owner_of(self, candidate: Candidate) -> str:
        owner = _listed_owner(candidate) or self._owner
        return self._spellings.of(REFERENCE_PREFIX + owner if self._reference else owner)

    def _told(self, listed_owner: str | None) -> str:
        """Whose list a failure goes on. A reference collection's owners are no users."""
        if listed_owner and not self._reference:
            return self._spellings.of(listed_owner)
        return self._owner

    def _changed(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        wanted = list(map(self._readings, candidates))
        locations = [reading.location for each in wanted for reading in each]
        with self._library.catalog.reading() as connection:
            known = sources.readings_at(connection, locations)
            unchanged = dict(known[each[0]][:2] for each in wanted if each[0] in known)
            behind = scheduling.lacking_regions(connection, unchanged)
        self.batch_ids.update(unchanged.values())
        if behind:
            with self._library.catalog.writing(
                filter(None, (job.owner for job in behind))
            ) as connection:
                jobs.owe(connection, Stage.ENCODE, behind, Urgency.UPKEEP)
            self._library.workers.wake()
        self._note_roots(
            {each[0]: file for file, each in zip(candidates, wanted, strict=True)}, known
        )
        return [
            candidate
            for candidate, readings in zip(candidates, wanted, strict=True)
            if not all(each in known for each in readings)
        ]

    def _note_roots(
        self, files: Mapping[Reading, Candidate], known: Mapping[Reading, Known]
    ) -> None:
        """An unchanged file gains the words of its folders when one further up is added."""
        placed = []
        for reading, file in files.items():
            if file.root and (before := known.get(reading)):
                root = widest_root(file.root, before.root, before.mount) or file.root
                if (root, file.mount) != (before.root, before.mount):
                    placed.append((reading, root, file.mount))
        if placed:
            with self._writing({reading.owner for reading, _, _ in placed}) as (connection, _):
                sources.note_roots(connection, placed)
                ids = {known[reading].photo_id for reading, _, _ in placed}
                rankings.publish(connection, () if self._reference else ids, Urgency.IMPORT)
            self._library.workers.wake()

    def _readings(self, candidate: Candidate) -> list[Reading]:
        """Of its file, and of its row in a manifest."""
        owner, path = self._owner_of(candidate), candidate.path
        found = [Reading(location_of(path), owner, candidate.signature)]
        if listing := candidate.listing:
            found.append(Reading(location_of(path, listing.manifest), owner, listing.signature))
        return found

    def _read(self, candidate: Candidate) -> Arrival | Failed:
        path, listing = candidate.path, candidate.listing
        told, retriable = self._told(_listed_owner(candidate)), not (listing or self._reference)
        try:
            arrival = read_file(candidate, self._owner_of(candidate))
        except UnreadableFile as error:
            return Failed(told, path, str(error), retriable=retriable)
        except OSError as error:
            return Failed(told, path, error.strerror or str(error), retriable=retriable)
        for remark in arrival.description.remarks:
            _warn(path, remark)
        return replace(arrival, reference=self._reference)

    def _forget_mended(self, candidates: Sequence[Candidate], undecided: Set[Path]) -> None:
        """Forget the earlier failures of everything that was found in order, or lies above it."""
        with self._library.catalog.reading() as connection:
            earlier = failures.paths_without_photo(connection)
        if earlier:
            tried = {each.path for each in candidates}
            tried |= {each.listing.manifest for each in candidates if each.listing}
            folders = {path.parent for path in tried}
            tried = tried.union(folders, *(folder.parents for folder in folders))
            if mended := (earlier & tried) - undecided:
                files = [(self._owner, path) for path in mended]
                listed = (each for each in candidates if each.path in mended)
                files += [(self._told(_listed_owner(each)), each.path) for each in listed]
                with self._library.catalog.writing(owner for owner, _ in files) as connection:
                    failures.forget_files(connection, files)

    def _record(self, failed: Sequence[Failed]) -> None:
        if not failed:
            return
        for each in failed:
            _warn(each.path, each.cause)
        self.tally.failed += failed
        with self._writing({each.owner for each in failed}) as (connection, names):
            failed = [each._replace(owner=names[each.owner]) for each in failed]
            earlier = failures.forget_files(connection, {each[:2] for each in failed})
            failures.record(connection, failed, earlier)

    @contextmanager
    def _writing(self, names: Set[str]) -> Iterator[tuple[Connection, dict[str, str]]]:
        """A transaction for these owners, and what each is called now.

        An account made during an import may respell a name, or take over the unowned photos.
        """

        def present(connection: Connection) -> dict[str, str]:
            heir = facts.get(connection, "default_owner")
            return {name: heir if name == self._default_owner else name for name in names}

        with self._library.catalog.writing_for(lambda each: present(each).values()) as connection:
            now = present(connection)
            yield connection, {name: owners.enrol(connection, now[name]) for name in names}
