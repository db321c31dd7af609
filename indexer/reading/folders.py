"""Listing folders once, and walking through them."""

import os
import stat
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from more_itertools import map_reduce

from indexer.reading.caches import CACHE_TAG, holds_previews
from indexer.reading.formats import folded, split_name
from indexer.reading.records import EXCLUDED, Problem, Skipped

# The thumbnails, waste bins and snapshots of NAS boxes, Windows, macOS and Lightroom.
_SYSTEM_NAMES = frozenset(
    {
        *"@eadir @__thumb @recycle @recently-snapshot @transcode #recycle #snapshot".split(),
        *"$recycle.bin lost+found __macosx thumbs.db ehthumbs.db desktop.ini".split(),
        "system volume information",
    }
)


@dataclass(eq=False)
class Folder:
    path: Path
    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    linked_folders: list[str] = field(default_factory=list)
    error: str | None = None

    @cached_property
    def json_files(self) -> dict[str, Path]:
        return {name: self.path / name for name in self.files if name[-5:].lower() == ".json"}

    def sidecars_of(self, name: str) -> list[str]:
        """IMG_1.jpg.xmp, then IMG_1.xmp. Case counts only where it tells two photos apart."""
        found: list[str] = []
        for subject in (name, name.rpartition(".")[0]) if self._sidecars else ():
            if alike := self._sidecars.get(folded(subject)):
                exact = [each for each in alike if each[:-4] == subject]
                found += exact or [each for each in alike if each[:-4] not in self._subjects]
        return found

    def spelled(self, name: str) -> str | None:
        """The file of this name, if need be in another case or Unicode form."""
        alike = self._by_folded_name.get(folded(name), [])
        return name if name in alike else alike[0] if len(alike) == 1 else None

    @cached_property
    def _subjects(self) -> set[str]:
        others = set(self.files).difference(*self._sidecars.values())
        return others | {split_name(name)[0] for name in others}

    @cached_property
    def _sidecars(self) -> dict[str, list[str]]:
        sidecars = (name for name in self.files if name[-4:].lower() == ".xmp")
        return map_reduce(sidecars, lambda name: folded(name[:-4]))

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        return map_reduce(self.files, folded)


class Folders:
    """The folders of one search for photos."""

    def __init__(self, exclude: Iterable[Path] = ()) -> None:
        self._listed: dict[Path, Folder] = {}
        self._entered: set[object] = set()
        self._mounts: dict[Path, Path] = {}
        for path in exclude:
            with suppress(OSError):
                self._entered.add(_identity(path))

    def __getitem__(self, path: Path) -> Folder:
        if path not in self._listed:
            self._listed[path] = _list(path)
        return self._listed[path]

    def mount_of(self, path: Path) -> Path:
        """Where the drive that holds this folder is mounted."""
        if path not in self._mounts:
            real = Path(os.path.realpath(path)) if os.path.islink(path) else path  # noqa: PTH114
            if real != path:
                self._mounts[path] = self.mount_of(real)
            elif path == path.parent or os.path.ismount(path):
                self._mounts[path] = path
            else:
                self._mounts[path] = self.mount_of(path.parent)
        return self._mounts[path]

    def walk(
        self, roots: Collection[Path], is_excluded: Callable[[Path], bool]
    ) -> Iterator[Folder | Problem | Skipped]:
        """Each folder once, and by its real name rather than through a link if it has both."""
        waiting = deque(roots)
        while waiting:
            path = waiting.popleft()
            if path not in roots and holds_previews(path):
                continue
            if is_excluded(path):
                yield Skipped(path, EXCLUDED)
                continue
            with suppress(OSError):
                if (identity := _identity(path)) in self._entered:
                    continue
                self._entered.add(identity)
            if (folder := self[path]).error:
                yield Problem(path, folder.error)
                continue
            if path not in roots and CACHE_TAG in folder.files:
                continue
            yield folder
            waiting.extendleft(path / name for name in reversed(folder.folders))
            links = (path / name for name in folder.linked_folders)
            # A link upward would lead out of the folder that was asked for.
            waiting.extend(link for link in links if not _leads_up(link))


def _leads_up(link: Path) -> bool:
    target = os.path.realpath(link)
    return any(Path(os.path.realpath(above)).is_relative_to(target) for above in link.parents)


def _identity(path: Path) -> object:
    status = path.stat()
    # Some network drives number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def _list(path: Path) -> Folder:
    folder = Folder(path)
    try:
        with os.scandir(path) as entries:
            for entry in entries:
                if _is_hidden(entry):
                    continue
                if not _is_folder(entry):
                    folder.files.append(entry.name)
                else:
                    into = folder.linked_folders if entry.is_symlink() else folder.folders
                    into.append(entry.name)
    except OSError as error:
        return Folder(path, error=error.strerror or str(error))
    except ValueError as error:
        return Folder(path, error=str(error))
    for names in (folder.files, folder.folders, folder.linked_folders):
        names.sort()
    return folder


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False


def _is_hidden(entry: os.DirEntry[str]) -> bool:
    if entry.name.startswith(".") or entry.name.lower() in _SYSTEM_NAMES:
        return True
    if os.name != "nt":
        return False
    attributes = getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0)
    return bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN)
