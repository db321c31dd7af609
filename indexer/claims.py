"""Tells a file that is in use from one that a killed process left, by a lock that dies with it."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class Claimed(OSError):
    """A living process has it."""


@contextmanager
def claiming(path: Path) -> Iterator[None]:
    """Make this empty file, or take it over from a dead process. It is deleted at the end."""
    with path.open("ab") as file:
        lock(file.fileno())
        # Whoever had it a moment ago has deleted it.
        if not _is_at(path, file.fileno()):
            raise Claimed
        try:
            yield
        finally:
            if sys.platform == "win32":
                file.close()  # It deletes no open file.
            with suppress(OSError):
                path.unlink()


def remove_abandoned(paths: Iterable[Path]) -> list[Path]:
    """Delete the files that nobody has locked, as far as permitted. Returns the locked ones."""
    locked = []
    for path in paths:
        try:
            if path.is_file() and not path.is_symlink():
                with claiming(path):
                    pass
        except Claimed:
            locked.append(path)
        except OSError:
            continue
    return locked


def lock(descriptor: int) -> None:
    """Lock a file until it is closed, or raise Claimed. Some network drives have no locks."""
    try:
        if sys.platform == "win32":
            import msvcrt

            os.lseek(descriptor, 0, os.SEEK_SET)
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError) as error:
        raise Claimed from error
    except OSError:
        return


def _is_at(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except FileNotFoundError:
        return False
