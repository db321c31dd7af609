"""Finding the photos behind the paths that a user names."""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from indexer.names import name_key
from indexer.reading import formats
from indexer.reading.companions import Companions, is_export_record
from indexer.reading.exclusions import Exclusions
from indexer.reading.folders import Folder, Folders
from indexer.reading.formats import split_name
from indexer.reading.records import (
    EXCLUDED,
    Announced,
    Candidate,
    Inventory,
    Listing,
    Notice,
    Problem,
    Skipped,
    sign,
)
from indexer.reading.versions import Versions

Found = Candidate | Announced | Problem | Notice | Skipped | Inventory

_MANIFEST_SUFFIXES = {"jsonl", "ndjson", "json", "csv", "tsv", "tab", "txt"}
_WORKBOOK_SUFFIXES = {"xlsx", "xls", "ods", "numbers"}
_ARCHIVE_SUFFIXES = {"zip", "tgz", "tar", "gz", "7z"}
_ADDRESS = re.compile(r"\s*(?:s3|https?)://", re.IGNORECASE)


def discover(paths: Iterable[Path]) -> Iterator[Candidate | Problem | Notice | Skipped]:
    """Only the files, and only those on this machine."""
    for each in survey(paths):
        if isinstance(each, Announced):
            yield Problem(each.listing.manifest, f"line {each.listing.line} names no local file")
        elif not isinstance(each, Inventory):
            yield each


def survey(
    paths: Iterable[Path], unseen: Iterable[Path] = (), patterns: Sequence[str] = ()
) -> Iterator[Found]:
    """What lies in these photos, folders and manifests.

    The `unseen` folders are passed over in silence, and what matches a pattern is skipped.
    """
    named = dict.fromkeys(map(_absolute, paths))
    roots = dict.fromkeys(path for path in named if os.path.isdir(path))  # noqa: PTH112
    folders, exclusions, inventory = (
        Folders(unseen),
        Exclusions(patterns),
        Inventory(frozenset(roots)),
    )

    def is_excluded(path: Path) -> bool:
        root = path.parent if path in roots else inventory.root_of(path)
        return exclusions.cover(path, root or path.parent, is_folder=True)

    walked = {}
    for each in folders.walk(roots, is_excluded):
        if isinstance(each, Folder):
            walked[each.path] = each
        else:
            yield each

    companions = Companions(folders, list(walked.values()))
    search, files = _Search(folders, companions, exclusions), set()
    for folder in walked.values():
        for found in search.in_folder(folder, inventory.root_of(folder.path) or folder.path):
            files.add(found.path)
            yield found
    for path in named:
        if path not in roots:
            yield from search.named(path, seen_in=walked.get(path.parent))
    for folder in walked.values():
        yield from companions.leftovers(folder)
    if roots:
        yield replace(inventory, files=frozenset(files))


class _Search:
    def __init__(self, folders: Folders, companions: Companions, exclusions: Exclusions) -> None:
        self._folders, self._companions, self._exclusions = folders, companions, exclusions
        self._versions, self._reads_raw = Versions(folders), formats.reads_raw()

    def in_folder(
        self, folder: Folder, root: Path
    ) -> Iterator[Candidate | Problem | Notice | Skipped]:
        raw_files = 0
        for name in folder.files:
            suffix = split_name(name)[1]
            if suffix in ("xmp", "json"):
                continue
            path = folder.path / name
            if self._exclusions.cover(path, root):
                skipped = Skipped(path, EXCLUDED)
            elif suffix in formats.RAW_SUFFIXES and not self._reads_raw:
                raw_files += 1
                skipped = Skipped(path, formats.RAW_NEEDS_EXTRA)
            elif _may_be_photo(path, suffix):
                yield self._candidate(folder, path, root=root)
                continue
            else:
                skipped = _no_photo(path)
            self._companions.claim(folder, name)
            yield skipped
        if raw_files:
            yield Notice(folder.path, f"skipped {raw_files:,}, since {formats.RAW_NEEDS_EXTRA}")

    def named(self, path: Path, seen_in: Folder | None) -> Iterator[Found]:
        suffix = split_name(path.name)[1]
        try:
            status = path.stat()
        except (OSError, ValueError) as error:
            yield Problem(path, _cause(error))
            return
        if not stat.S_ISREG(status.st_mode):
            yield Problem(path, "not a regular file")
        elif suffix in _WORKBOOK_SUFFIXES:
            yield Problem(path, "a workbook cannot be read: save it as CSV UTF-8")
        elif suffix in _ARCHIVE_SUFFIXES:
            yield Problem(path, "an archive cannot be read: unpack it first")
        # The shell's * names sidecars and the like along with the photos.
        elif suffix == "xmp" or (suffix == "json" and is_export_record(path)):
            return
        elif _is_manifest(path, suffix):
            yield from self._in_manifest(path)
        elif seen_in and seen_in.spelled(path.name):
            return
        elif suffix in formats.VIDEO_SUFFIXES or suffix in ("aae", "thm"):
            yield _no_photo(path)
        elif self._exclusions.cover(path, path.parent):
            yield Skipped(path, EXCLUDED)
        else:
            yield self._candidate(self._folders[path.parent], path)

    def _in_manifest(self, manifest: Path) -> Iterator[Found]:
        from indexer.reading.manifests import read_manifest

        listed: dict[tuple[Path, str | None], tuple[Folder, Listing]] = {}
        announced: dict[tuple[str | None, str, str | None], Listing] = {}
        places: dict[str, Folder] = {}
        for each in read_manifest(manifest):
            if not isinstance(each, tuple):
                yield each
                continue
            written, listing = each
            owner = listing.owner and name_key(listing.owner)
            if _ADDRESS.match(written):
                item = listing.id, written.strip(), owner
                announced[item] = announced[item].joined(listing) if item in announced else listing
                continue
            folder, path = self._locate(manifest, written, places)
            subject = path, owner
            if earlier := listed.get(subject):
                listing = earlier[1].joined(listing)
            listed[subject] = folder, listing
        yield from (Announced(listing, source) for (_, source, _), listing in announced.items())
        for (path, _), (folder, listing) in listed.items():
            if split_name(path.name)[1] in formats.VIDEO_SUFFIXES:
                yield _no_photo(path)
            elif self._exclusions.cover(path, manifest.parent):
                yield Skipped(path, EXCLUDED)
            elif isinstance(found := self._candidate(folder, path, listing), Problem):
                cause = f"{found.cause} (line {listing.line} of {manifest.name})"
                yield Problem(path, cause, listing.owner)
            else:
                yield found

    def _locate(
        self, manifest: Path, written: str, places: dict[str, Folder]
    ) -> tuple[Folder, Path]:
        """The file that a manifest means, which may have been written on another system."""
        for spelling in (written, written.strip().replace("\\", "/")):
            place, name = os.path.split(spelling)
            if place not in places:
                within = manifest.parent / os.path.expanduser(place)  # noqa: PTH111
                places[place] = self._folders[_absolute(within)]
            folder = places[place]
            if found := folder.spelled(name):
                return folder, folder.path / found
        return folder, folder.path / name

    def _candidate(
        self, folder: Folder, path: Path, listing: Listing | None = None, root: Path | None = None
    ) -> Candidate | Problem:
        try:
            statuses = [path.stat()]
        except (OSError, ValueError) as error:
            return Problem(path, _cause(error))
        if not stat.S_ISREG(statuses[0].st_mode):
            return Problem(path, "not a regular file")
        companions = self._companions.claim(folder, path.name)
        leaders = self._versions.leaders_of(folder, path.name)
        # Whether it is shown itself depends on its leaders.
        for companion in (*companions, *(each.path for each in leaders)):
            try:
                statuses.append(companion.stat())
            except OSError:
                continue  # reading it will tell the user what is wrong
        # Tagging tools can keep a file's size and restore its mtime. They cannot restore ctime.
        state = [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in statuses]
        modified = max([mtime for _, mtime, _ in state]) / 1e9
        mount = self._folders.mount_of(folder.path)
        return Candidate(
            path, companions, sign(state), modified, listing, None, root, mount, leaders
        )


def _no_photo(path: Path) -> Skipped:
    is_video = split_name(path.name)[1] in formats.VIDEO_SUFFIXES
    return Skipped(path, "a video") if is_video else Skipped(path)


def _may_be_photo(path: Path, suffix: str) -> bool:
    if suffix in formats.PHOTO_SUFFIXES:
        return True
    # exiftool leaves a backup as IMG.jpg_original, and editors one as IMG.jpg~.
    if suffix in formats.OTHER_SUFFIXES or suffix.endswith(("_original", "~")):
        return False
    return formats.format_of(_start_of(path)) is not None


def _is_manifest(path: Path, suffix: str) -> bool:
    if suffix in formats.PHOTO_SUFFIXES:
        return False
    return suffix in _MANIFEST_SUFFIXES or _start_of(path).startswith(b'{"')


def _start_of(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(formats.SIGNATURE_LENGTH)
    return b""


def _absolute(path: Path) -> Path:
    """Links stay as the user named them, unless ".." needs to know where they lead."""
    path = path.absolute()
    if ".." not in path.parts or "\0" in str(path):
        return path
    last = len(path.parts) - path.parts[::-1].index("..")
    return Path(os.path.realpath(Path(*path.parts[:last])), *path.parts[last:])


def _cause(error: OSError | ValueError) -> str:
    return (isinstance(error, OSError) and error.strerror) or "not a valid file name"
