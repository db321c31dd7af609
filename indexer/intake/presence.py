"""Whether a file that is not at its path was deleted, or lies on a drive that is away."""

import os
from pathlib import Path
from typing import Literal

from indexer.photo_files import is_there

Presence = Literal["there", "gone", "away"]


def presence(path: Path, root: Path | None, mount: Path | None) -> Presence:
    """`root` is the folder that it was added with, and `mount` is where its drive was then."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        if mount and not os.path.ismount(mount):
            return "away"
        return "gone" if _was_deleted(path, root or path.parent, mount) else "away"
    except OSError:
        return "away"
    return "there" if is_there(path) else "away"


def _was_deleted(path: Path, root: Path, mount: Path | None) -> bool:
    nearest = next(filter(os.path.lexists, path.parents), None)
    if nearest is None or not nearest.is_relative_to(root):
        return False
    try:
        with os.scandir(nearest) as entries:
            occupied = any(entries)
    except OSError:  # such as a link to a drive that is away
        return False
    # An empty folder is what an unplugged drive leaves, in a container without any other sign.
    return occupied or (mount is not None and nearest == path.parent != root)
