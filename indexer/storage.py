"""Files that appear whole, and temporary ones that outlast no kill for long."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from indexer.claims import claiming, lock, remove_abandoned

_PARTIAL = f".{'[0-9a-f]' * 16}.partial"
_SCRATCH = "tagrank-scratch-"
_YOUNG_SECONDS = 60


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that appears at `path` whole, or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with partial.open("wb") as file:
            lock(file.fileno())
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def partial_files(folder: Path) -> list[Path]:
    """The files that `replacing` is writing in this folder, or was when it was killed."""
    try:
        return list(folder.glob(_PARTIAL))
    except OSError:
        return []


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder. Those of killed processes go first."""
    for claim in Path(tempfile.gettempdir()).glob(f"{_SCRATCH}*/claim"):
        with suppress(OSError):
            # Another thread may have made one that it has yet to lock.
            is_old = time.time() - claim.stat().st_mtime > _YOUNG_SECONDS
            if is_old and _is_ours(claim.parent) and not remove_abandoned([claim]):
                shutil.rmtree(claim.parent)
    folder = Path(tempfile.mkdtemp(prefix=_SCRATCH))
    try:
        with claiming(folder / "claim"):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def try_writing(folder: Path) -> None:
    """Raises OSError if the folder is read-only, or its disk is full."""
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        file.write(b"tagrank")


def flush_to_disk(path: Path) -> None:
    """Make a file, or a folder's entries, survive a loss of power."""
    if path.is_dir() and os.name != "posix":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _is_ours(folder: Path) -> bool:
    return not folder.is_symlink() and (os.name != "posix" or folder.stat().st_uid == os.geteuid())
