"""The files that describe a photo from outside, and those that were left over."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from indexer.reading import flickr
from indexer.reading.folders import Folder, Folders
from indexer.reading.formats import PHOTO_SUFFIXES, VIDEO_SUFFIXES, split_name
from indexer.reading.records import Notice, Skipped
from indexer.reading.services import peek
from indexer.reading.takeout import Takeout

_NAMED_IN_A_NOTICE = 5


class Companions:
    def __init__(self, folders: Folders, walked: Sequence[Folder]) -> None:
        self._takeout, self._flickr = Takeout(folders), flickr.Flickr(folders, walked)
        self._claimed: set[Path] = set()
        self._a_record: dict[Folder, Path] = {}
        self._without_record: dict[Folder, list[str]] = {}

    def claim(self, folder: Folder, name: str) -> tuple[Path, ...]:
        found = [folder.path / sidecar for sidecar in folder.sidecars_of(name)]
        if record := self._takeout.record_of(folder, name) or self._flickr.record_of(folder, name):
            found.append(record)
            self._claimed.add(record)
            self._a_record.setdefault(folder, record)
        elif split_name(name)[1] in PHOTO_SUFFIXES:
            self._without_record.setdefault(folder, []).append(name)
        return tuple(found)

    def leftovers(self, folder: Folder) -> Iterator[Notice | Skipped]:
        """What could not be matched in a folder of an export. To be asked after all claims."""
        unclaimed = [path for path in folder.json_files.values() if path not in self._claimed]
        yield from (Skipped(path, "belongs to no photo") for path in unclaimed)
        orphans = [path.name for path in unclaimed if _of_photo(path)]
        if orphans:
            yield Notice(folder.path, f"no photo was found for {_some(orphans)}")
        bare = self._without_record.get(folder, [])
        record = self._a_record.get(folder)
        if not (orphans or (record and _of_photo(record))):
            bare = list(filter(flickr.is_original, bare))
        if bare:
            yield Notice(folder.path, f"no Takeout or Flickr JSON was found for {_some(bare)}")


def is_export_record(path: Path) -> bool:
    keys = peek(path).keys()
    return "photoTakenTime" in keys or ("date_taken" in keys and "path" not in keys)


def _of_photo(path: Path) -> bool:
    return is_export_record(path) and VIDEO_SUFFIXES.isdisjoint(path.name.lower().split(".")[1:2])


def _some(names: Sequence[str]) -> str:
    named, more = ", ".join(names[:_NAMED_IN_A_NOTICE]), len(names) - _NAMED_IN_A_NOTICE
    return f"{named} and {more:,} more" if more > 0 else named
