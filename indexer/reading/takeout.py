"""Which JSON file of a Google Takeout belongs to which photo.

For IMG.jpg it is IMG.jpg.supplemental-metadata.json, or IMG.jpg.json in older exports, clipped to
51 characters. For IMG(1).jpg the number moves to the end, and IMG-edited.jpg has none of its own.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from indexer.reading.folders import Folder, Folders
from indexer.reading.formats import folded, split_name
from indexer.reading.services import peek

_SUPPLEMENT = ".supplemental-metadata"
# Clipping leaves 46 characters before ".json", or a few bytes fewer in other scripts.
_CLIPPED_BYTES = 43
_NUMBERED = re.compile(r"(.*)(\(\d+\))", re.DOTALL)
EDITED = (
    "edited effects smile mix bearbeitet modifié editado editada modificato bewerkt edytowane "
    "redigerad redigert redigeret muokattu upraveno szerkesztve editat изменено змінено 編集済み "
    "수정됨 已修改 已編輯 ha_editado"
).split()
_TRASH = (
    "trash bin papierkorb corbeille papelera cestino prullenbak lixeira kosz корзина ゴミ箱".split()
)


class Album:
    """The JSON files of one folder, by the photo that their names point to."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._numbered: dict[str, dict[str, str]] = {}
        self._clipped: set[str] = set()
        self._titles: dict[str, str] = {}
        for name in folder.json_files:
            stem, number = _unnumbered(folded(name[:-5]))
            before, dot, after = stem.rpartition(".")
            subject = before if dot and _SUPPLEMENT.startswith(dot + after) else stem
            self._numbered.setdefault(subject, {})[number] = name
            if subject == stem and _may_be_clipped(stem):
                self._clipped.add(subject)
        self._clipped_lengths = sorted({len(each) for each in self._clipped}, reverse=True)

    def match(self, name: str) -> str | None:
        if not self._numbered:
            return None
        stem, suffix = split_name(folded(name))
        bare, number = _unnumbered(stem)
        found = self._named(stem, suffix, "") or (number and self._named(bare, suffix, number))
        if not found and (original := _unedited(bare)):
            if not number:
                original, number = _unnumbered(original)
            found = self._named(original, suffix, number) or self._other_format(original, number)
        return found or self._clipped_match(bare, suffix, number)

    @cached_property
    def unmatched(self) -> set[str]:
        """The JSON files that belong to no photo or video in the folder."""
        names = set(self._folder.json_files)
        return names - {self.match(name) for name in self._folder.files if name not in names}

    def _named(self, stem: str, suffix: str, number: str) -> str | None:
        if found := self._numbered.get(f"{stem}.{suffix}", {}).get(number):
            return found
        # Some are named without the photo's suffix.
        bare, own_number = _unnumbered(stem + number)
        return None if bare in self._clipped else self._numbered.get(bare, {}).get(own_number)

    def _other_format(self, stem: str, number: str) -> str | None:
        """An edit is saved as JPEG, whatever its original was."""
        found = (self._named(stem, suffix, number) for suffix in ("heic", "jpeg", "png", "dng"))
        return next(filter(None, found), None)

    def _clipped_match(self, stem: str, suffix: str, number: str) -> str | None:
        starts = (f"{stem}.{suffix}"[:length] for length in self._clipped_lengths)
        if (start := next((each for each in starts if each in self._clipped), None)) is None:
            return None
        rivals = self._numbered[start]
        if len(rivals) > 1 and not number:
            # Different photos were clipped to one name. Only the titles inside tell them apart.
            for name in rivals.values():
                title_stem, title_suffix = split_name(self._title(name))
                if title_stem.startswith(stem) and title_suffix == suffix:
                    return name
        return rivals.get(number)

    def _title(self, name: str) -> str:
        if name not in self._titles:
            self._titles[name] = folded(str(peek(self._folder.json_files[name]).get("title")))
        return self._titles[name]


class Takeout:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._albums: dict[Folder, Album] = {}
        self._other_parts: dict[Folder, list[Folder]] = {}

    def record_of(self, folder: Folder, name: str) -> Path | None:
        if found := self.album(folder).match(name):
            return folder.json_files[found]
        if folder not in self._other_parts:
            self._other_parts[folder] = [self._folders[each] for each in _twins(folder.path)]
        for twin in self._other_parts[folder]:
            album = self.album(twin)
            if (found := album.match(name)) and found in album.unmatched:
                return twin.json_files[found]
        return None

    def album(self, folder: Folder) -> Album:
        if folder not in self._albums:
            self._albums[folder] = Album(folder)
        return self._albums[folder]


def is_trash(folder: Path) -> bool:
    """An album can have such a name too, so a photo's JSON file has the last word."""
    return folded(folder.name) in _TRASH and folder.parent.parent.name.lower().startswith("takeout")


def _twins(path: Path) -> Iterator[Path]:
    """The same album in the other archives of one export, where each was unpacked by itself."""
    root = path.parent.parent
    if not root.name.lower().startswith("takeout"):
        return
    for part in (*root.parent.glob("[Tt]akeout*"), *root.parent.parent.glob("*/Takeout")):
        if part != root:
            yield part / path.relative_to(root)


def _unnumbered(stem: str) -> tuple[str, str]:
    match = _NUMBERED.fullmatch(stem) if stem.endswith(")") else None
    return (match[1], match[2]) if match else (stem, "")


def _unedited(stem: str) -> str | None:
    original, _, mark = stem.rpartition("-")
    mark = mark.replace(" ", "_")
    if _may_be_clipped(stem):
        return original if any(word.startswith(mark) for word in EDITED) else None
    return original if mark in EDITED else None


def _may_be_clipped(stem: str) -> bool:
    return len(stem.encode(errors="replace")) >= _CLIPPED_BYTES
