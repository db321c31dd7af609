"""Files whose names make them one shot: a RAW file and its JPEG, or an original and its edit."""

import re
from collections import defaultdict

from indexer.reading.folders import Folder, Folders
from indexer.reading.formats import PHOTO_SUFFIXES, RAW_SUFFIXES, folded, split_name
from indexer.reading.records import Leader
from indexer.reading.takeout import EDITED

_EDIT_WORDS = [
    *(word.replace("_", " ") for word in EDITED),
    *"edit adjusted bearbeitung bearbeiten modifier modifica editar bewerken".split(),
]
# As Google Photos, Lightroom, DxO, digiKam and Android's editors mark an edit, perhaps many times.
_EDIT_MARKS = re.compile(
    rf"(?:[-_ ]\(?(?:{'|'.join(_EDIT_WORDS)}|enhanced(?:-(?:nr|sr|rd))?|dxo\w*)\)?(?:-\d\d?)?"
    r"|_v\d\d?|~\d\d?)$"
)
_APPLE_EDIT = re.compile(r"^(img_)e(?=\d{4})")
# Pixel phones name the two files of a shot apart, and some converters keep the RAW file's suffix.
_FORMAT_MARK = re.compile(rf"\.(?:raw-\d\d\.[\w.]+|{'|'.join(RAW_SUFFIXES)})$")
_RAW_FOLDERS = RAW_SUFFIXES | {"raw", "raws"}
_JPEG_FOLDERS = {"jpg", "jpeg", "jpgs", "jpegs", "darktable_exported"}
_JPEG_SUFFIXES = ("jpg", "jpeg")
_MOST_VERSIONS = 20

# The least is shown: the latest edit, and of one edit the format that every program opens.
Rank = tuple[int, bool, bool, list[int]]


class Versions:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._shots: dict[Folder, dict[str, list[str]]] = {}
        self._developed: dict[Folder, list[Folder]] = {}

    def leaders_of(self, folder: Folder, name: str) -> tuple[Leader, ...]:
        """The files that would be shown in place of this one, the best first."""
        shot, is_raw = _parse(name)[0], split_name(name)[1] in RAW_SUFFIXES
        places = [folder, *self._developed_in(folder)] if is_raw else [folder]
        kin = [(place, each) for place in places for each in self._shots_in(place).get(shot, ())]
        if len(kin) < 2:
            return ()
        own = _rank(name)
        ranked = sorted((_rank(each), place.path / each) for place, each in kin)
        return tuple(
            Leader(path, is_edit=rank[0] < own[0])
            for rank, path in ranked[:_MOST_VERSIONS]
            if rank < own
        )

    def _shots_in(self, folder: Folder) -> dict[str, list[str]]:
        if folder not in self._shots:
            shots = self._shots[folder] = defaultdict[str, list[str]](list)
            for name in folder.files:
                if split_name(name)[1] in PHOTO_SUFFIXES:
                    shots[_parse(name)[0]].append(name)
        return self._shots[folder]

    def _developed_in(self, folder: Folder) -> list[Folder]:
        """Where else the JPEG files of this folder's RAW files may lie."""
        if folder not in self._developed:
            above = [self._folders[folder.path.parent]] * (folder.path.name.lower() in _RAW_FOLDERS)
            self._developed[folder] = above + [
                self._folders[place.path / name]
                for place in (folder, *above)
                for name in place.folders
                if name.lower() in _JPEG_FOLDERS
            ]
        return self._developed[folder]


def _parse(name: str) -> tuple[str, int]:
    """The name of the shot, and how many edits lie between it and this file."""
    stem, edits = _APPLE_EDIT.subn(r"\1", split_name(folded(name))[0])
    while (mark := _EDIT_MARKS.search(stem)) and mark.start():
        stem, edits = stem[: mark.start()], edits + 1
    return _FORMAT_MARK.sub("", stem), edits


def _rank(name: str) -> Rank:
    stem, suffix = split_name(name)
    later_first = [-len(stem), *(-ord(each) for each in name)]
    return -_parse(name)[1], suffix in RAW_SUFFIXES, suffix not in _JPEG_SUFFIXES, later_first
