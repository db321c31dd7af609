"""Which JSON file of a Flickr export belongs to which photo.

The photo is title_ID_o.jpg or ID_secret_o.jpg. Its photo_ID.json comes in an archive of its own.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from indexer.reading.folders import Folder, Folders

_RECORD = re.compile(r"photo_(\d+)\.json", re.IGNORECASE)
_ORIGINAL = re.compile(r"(?:\d{7}|\d_[0-9a-f]{10})_o\.\w+\Z")

_ENDS_IN_ID = re.compile(r"(?<![^_])\d{7,}\.\w+\Z")


class Flickr:
    def __init__(self, folders: Folders, walked: Iterable[Folder]) -> None:
        self._folders = folders
        self._records: dict[str, Path] = {}
        self._indexed: set[Folder] = set()
        self._searched_around: set[Folder] = set()
        self._index(walked)

    def record_of(self, folder: Folder, name: str) -> Path | None:
        if is_original(name) and folder not in self._searched_around:
            # So a photo has its tags whether the whole export is added or only its folder.
            self._searched_around.add(folder)
            above = self._folders[folder.path.parent]
            beside = (self._folders[above.path / each] for each in above.folders)
            self._index([folder, above, *beside])
        if not self._records:
            return None
        *words, last = name.rpartition(".")[0].split("_")
        # The title may hold numbers too, so the place of the id decides. Videos lack the "_o".
        ids = reversed(words[-2:]) if last == "o" else [last] if len(last) > 6 else []
        return next((self._records[id] for id in ids if id in self._records), None)

    def _index(self, folders: Iterable[Folder]) -> None:
        for folder in folders:
            if folder not in self._indexed:
                self._indexed.add(folder)
                for match in filter(None, map(_RECORD.fullmatch, folder.json_files)):
                    self._records.setdefault(match[1], folder.json_files[match[0]])


def may_have_record(name: str) -> bool:
    return is_original(name) or _ENDS_IN_ID.search(name) is not None


def is_original(name: str) -> bool:
    return "_o." in name and _ORIGINAL.search(name) is not None
