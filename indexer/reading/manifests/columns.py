"""What a manifest's columns and keys may be called."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

# Where a manifest has several names of one field, the earliest here counts. Tags are added up.
_NAMES = {
    "path": "path filepath fullpath photopath imagepath sourcefile file filename photo image",
    "owner": "owner ownername user username photographer",
    "taken": "taken datetaken takenat takenon datetimeoriginal capturedate datetime date",
    "tags": "tags tag keywords keyword subject",
    "title": "title headline",
    "caption": "caption description",
    "id": "id",
    "removed": "removed",
    "dropped": "dropped",
    "shared": "shared",
}
_FIELDS = {name: field for field, names in _NAMES.items() for name in names.split()}
_PRECEDENCE = list(_FIELDS)
_ONLY_EXPORTED = {"name", "width", "height", "batch", "suggested", "alternateof", "damage"}


@lru_cache(maxsize=256)
def assign(names: Sequence[str]) -> dict[str, list[int]]:
    """The positions of each field's columns."""
    known = [(key, at) for at, name in enumerate(names) if (key := _key(name)) in _FIELDS]
    found: dict[str, list[int]] = {}
    for key, at in sorted(known, key=lambda each: _PRECEDENCE.index(each[0])):
        found.setdefault(_FIELDS[key], []).append(at)
    return {field: places if field == "tags" else places[:1] for field, places in found.items()}


def unknown(names: Sequence[str]) -> list[str]:
    return [name for name in names if _key(name) not in {"", *_FIELDS, *_ONLY_EXPORTED}]


def _key(name: str) -> str:
    """Case, spaces, a remark in brackets and a number at the end make no difference."""
    name = unicodedata.normalize("NFKC", name[:100]).lower().partition("(")[0]
    return re.sub(r"[\W_]+", "", name).rstrip("0123456789")
