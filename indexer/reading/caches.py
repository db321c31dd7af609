"""The folders in which photo programs keep previews and thumbnails of photos that lie elsewhere."""

import re
from pathlib import Path

_ANYWHERE = re.compile(
    r".*\.(lrdata|lrcat-data)|(ipod|apple tv) photo cache|generated images\.bundle"
)
# For each kind of library, what its folder is called, and the folders in it that hold no originals.
_WITHIN = [
    (
        re.compile(r".*\.(migrated)?(photos?library|aplibrary)|iphoto.library.*"),
        "previews thumbnails data data.noindex database resources private scopes internal "
        "external attachments caches".split(),
    ),
    (re.compile(r".*\.cocatalog|captureone"), ["cache"]),
    (re.compile(r".*luminar.*"), ["previewcache"]),
]
# The Cache Directory Tagging Specification's mark.
CACHE_TAG = "CACHEDIR.TAG"


def holds_previews(folder: Path) -> bool:
    name = folder.name.lower()
    if _ANYWHERE.fullmatch(name):
        return True
    above = folder.parent.name.lower()
    return any(name in names and library.fullmatch(above) for library, names in _WITHIN)
