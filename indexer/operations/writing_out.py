"""Writes sidecars beside photos, or beside copies of them."""

import filecmp
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from more_itertools import map_reduce

from indexer.catalog import sources
from indexer.catalog.jobs import Urgency
from indexer.claims import remove_abandoned
from indexer.errors import Refused
from indexer.intake.arrivals import location_of
from indexer.intake.hearing import note_export
from indexer.intake.rereading import Rereader
from indexer.operations.exporting import Exported, Exporter
from indexer.photo_files import is_there
from indexer.reading.formats import split_name
from indexer.reading.imprints import Lists
from indexer.storage import partial_files, replacing
from indexer.writing.packets import Tags
from indexer.writing.sidecars import (
    Naming,
    Outcome,
    UnwritableSidecar,
    existing_sidecars,
    is_seen_by_lightroom,
    sidecars_for,
    write_sidecar,
)
from tagger.words.normal_forms import normal_form
from tagger.words.restraint import FILLER
from tagger.words.vocabulary import twins


class Done(NamedTuple):
    path: Path
    change: str  # "copied", "created", "updated" or "unchanged"
    unseen_by_lightroom: bool = False


class Failed(NamedTuple):
    path: Path | str  # or which item it is
    cause: str


class SidecarWriter:
    def __init__(
        self, exporter: Exporter, naming: Naming, *, suggestions: bool, dry_run: bool
    ) -> None:
        self._exporter, self._library, self._naming = exporter, exporter.library, naming
        self._suggestions, self._dry_run = suggestions, dry_run
        self._writable = self._library.is_writable()
        self._tidied: set[Path] = set()

    def beside_photos(self, query: str | None) -> Iterator[Done | Failed]:
        contested: set[Path] = set()
        for photos in self._current(query):
            with self._library.catalog.reading() as connection:
                locations = [location_of(path) for each in photos for path in each.files]
                occupants = sources.occupants(connection, locations)
            listed = [each for each, held in occupants.items() if held.photo.standing == "listed"]
            owners = map_reduce(sorted(listed), lambda each: each[1], lambda each: each[0])
            for photo in photos:
                for path in (each for each in photo.files if each not in contested):
                    names = owners.get(location_of(path), ())
                    # Each of them would read the others' words back as their own.
                    if len(names) > 1 and self._exporter.owner is None:
                        contested.add(path)
                        yield Failed(path, f"{' and '.join(names)} own it. Choose with --owner.")
                    else:
                        yield from self._beside_original(photo, path)

    def beside_copies(self, query: str | None, folder: Path) -> Iterator[Done | Failed]:
        """No file is replaced. A copy that is there already is kept, and its sidecar renewed."""
        if folder.resolve().is_relative_to(self._library.settings.library.resolve()):
            raise Refused(f"{folder} lies inside the library. Choose another folder.")
        taken: set[str] = set()
        for photos in self._current(query):
            for photo in photos:
                try:
                    if not self._library.files.has(photo.files[0]):
                        yield _absent(photo, photo.files[0])
                        continue
                    copies = self._name_copies(photo, folder, taken)
                    for original, copy in copies.items():
                        yield from self._copy(photo, original, copy)
                except OSError as error:
                    yield Failed(photo.files[0], error.strerror or str(error))

    def _current(self, query: str | None) -> Iterator[Sequence[Exported]]:
        """What was said in the files since they were read comes in first, or it would be undone."""
        library, hours = self._library, self._library.settings.batch_hours
        rereader = Rereader(library.catalog, library.files, hours, Urgency.IMPORT)
        for ids in self._exporter.choose(query):
            if self._writable:
                rereader.read(ids)
                library.index.show_now(ids)
            yield self._exporter.load(ids)

    def _beside_original(self, photo: Exported, path: Path) -> Iterator[Done | Failed]:
        id, owner = photo.tagged.photo.id, photo.tagged.photo.owner
        if not is_there(path):
            stored = self._library.files.has(path)
            yield Failed(path, "it is in S3: use --copy-to") if stored else _absent(photo, path)
            return
        for outcome in self._write(photo, path, self._imprints(photo, path), guarded=True):
            if isinstance(outcome, Failed):
                yield outcome
                continue
            if outcome.lists is not None and self._writable:
                with self._library.catalog.writing([owner]) as connection:
                    note_export(connection, id, self._library.files, outcome.path, outcome.lists)
            yield _done(path, outcome)

    def _copy(self, photo: Exported, original: Path, copy: Path) -> Iterator[Done | Failed]:
        if not copy.exists():
            if not self._dry_run:
                self._tidy(copy.parent)
                self._copy_file(original, copy)
                # A sidecar also holds the edits of a RAW file, and its rating.
                for each in existing_sidecars(original):
                    subject = copy.name if each.stem == original.name else copy.stem
                    if not (beside := copy.with_name(f"{subject}.xmp")).exists():
                        self._copy_file(each, beside)
            yield Done(copy, "copied")
        if copy.exists():
            for outcome in self._write(photo, copy, self._imprints(photo, original), guarded=False):
                yield outcome if isinstance(outcome, Failed) else _done(copy, outcome)

    def _copy_file(self, original: Path, copy: Path) -> None:
        with self._library.files.on_disk(original) as local:
            with local.open("rb") as source, replacing(copy) as file:
                shutil.copyfileobj(source, file)
            status = local.stat()
        os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))

    def _name_copies(self, photo: Exported, folder: Path, taken: set[str]) -> dict[Path, Path]:
        """A photo's files are numbered together, and share a stem with no other photo's."""
        names = {path: path.name for path in photo.files}
        if photo.tagged.photo.uploaded:
            names[photo.files[0]] = _plain(photo.tagged.photo.name) or photo.files[0].name
        for number in count(1):
            copies = {path: folder / _numbered(name, number) for path, name in names.items()}
            stems = {each.stem.casefold() for each in copies.values()}
            if taken.isdisjoint(stems) and all(self._is_free(*each) for each in copies.items()):
                break
        taken |= stems
        return copies

    def _is_free(self, original: Path, copy: Path) -> bool:
        if not os.path.lexists(copy):
            return True
        with self._library.files.on_disk(original) as local:
            return not copy.samefile(local) and filecmp.cmp(local, copy, shallow=False)

    def _write(
        self, photo: Exported, path: Path, imprints: Mapping[str, Lists] | None, *, guarded: bool
    ) -> Iterator[Outcome | Failed]:
        self._tidy(path.parent)
        # Nothing ever reads the sidecar of an upload.
        guarded = guarded and not photo.tagged.photo.uploaded
        tags, sidecars = self._tags(photo), []
        try:
            sidecars = sidecars_for(path, self._naming)
        except UnwritableSidecar as error:
            yield Failed(path, str(error))
        for sidecar in sidecars:
            try:
                yield write_sidecar(
                    path, sidecar, tags, imprints, guarded=guarded, dry_run=self._dry_run
                )
            except UnwritableSidecar as error:
                yield Failed(path, str(error))

    def _tags(self, photo: Exported) -> Tags:
        guesses = (tag for tag in photo.tagged.tags if tag.confident and tag.source != "owner")
        worthwhile = [tag.name for tag in guesses if twins(normal_form(tag.name))[0] not in FILLER]
        suggested = worthwhile if self._suggestions else []
        return Tags(photo.keywords, suggested, photo.tagged.removed, photo.dropped)

    def _imprints(self, photo: Exported, path: Path) -> Mapping[str, Lists] | None:
        with self._library.catalog.reading() as connection:
            own: Iterable[sources.Source] = sources.of_photo(connection, photo.tagged.photo.id)
        there = (each for each in own if self._library.files.locate(each.path) == path)
        return next((each.imprints for each in there if not each.manifest), None)

    def _tidy(self, folder: Path) -> None:
        if not self._dry_run and folder not in self._tidied:
            self._tidied.add(folder)
            remove_abandoned(partial_files(folder))


def _absent(photo: Exported, path: Path) -> Failed:
    if photo.at_site:
        id, address = photo.at_site
        return Failed(f"item {id}", f"a site keeps it, at {address}")
    return Failed(path, "the photo is missing")


def _done(photo: Path, outcome: Outcome) -> Done:
    written = outcome.change != "unchanged"
    return Done(outcome.path, outcome.change, written and not is_seen_by_lightroom(photo))


def _plain(name: str) -> str:
    """An upload's name was chosen by its sender, and must lead nowhere else."""
    return name.replace("\\", "/").rpartition("/")[2].replace(":", "_").lstrip(". ")


def _numbered(name: str, number: int) -> str:
    stem = split_name(name)[0]
    return name if number == 1 else f"{stem} ({number}){name[len(stem) :]}"
