"""Opens the SQLite files of the catalog and of the embedded index, also where none can be written.

They keep a write-ahead log, for which even a reader usually makes two files beside them.
"""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from indexer.errors import Unavailable
from indexer.turns import patience

# The first with RETURNING and DROP COLUMN.
LEAST_VERSION = (3, 35)

_NO_ROOM = (sqlite3.SQLITE_IOERR_SHMOPEN, sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_FULL)
_WITHOUT_LOCKS = "win32-none" if os.name == "nt" else "unix-none"


class Unwritable(sqlite3.OperationalError):
    """`connect_to_read` may still work."""


def connect(path: Path, *pragmas: str, create: bool = False) -> sqlite3.Connection:
    """A connection that may write. It begins no transaction by itself."""
    # SQLite would leave read-only files beside a read-only database, which block later writes.
    if any(each.exists() and not os.access(each, os.W_OK) for each in (path.parent, path)):
        raise Unwritable(f"{path} is read-only")
    db = _connect(path, "mode=rwc" if create else "mode=rw")
    try:
        for pragma in (*pragmas, "user_version"):
            db.execute(f"PRAGMA {pragma}").fetchall()
    except sqlite3.Error as error:
        db.close()
        if error.sqlite_errorcode in _NO_ROOM:
            raise Unwritable(f"the disk of {path} is full or failing") from error
        raise
    return db


def connect_to_read(path: Path) -> sqlite3.Connection:
    """A connection that writes nothing at all, for one transaction that ends with `commit`."""
    log = _beside(path, "wal")
    if log.exists() and _beside(path, "shm").exists():
        return _connect(path, "mode=ro&readonly_shm=1")
    # No process has the file open, and there is no way to keep one from starting.
    before = _stamp(path)
    query = f"mode=ro&vfs={_WITHOUT_LOCKS}" if log.exists() else "immutable=1&mode=ro"
    db = _connect(path, query, _Unlocked)
    assert isinstance(db, _Unlocked)
    db.path, db.stamp = path, before
    # Keeps the log's index in memory.
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    return db


def uri(path: PurePath) -> str:
    """`as_uri` takes the server of a Windows share for the URI's host, which SQLite refuses."""
    spelled = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{spelled}" if spelled.startswith("/") else f"file:///{spelled}"


class _Unlocked(sqlite3.Connection):
    path: Path
    stamp: list[tuple[int, int]]

    def commit(self) -> None:
        super().commit()
        if _stamp(self.path) != self.stamp:
            raise sqlite3.OperationalError(f"{self.path} changed while it was read. Try again")


def _connect(
    path: Path, query: str, kind: type[sqlite3.Connection] = sqlite3.Connection
) -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < LEAST_VERSION:
        least, found = (".".join(map(str, v)) for v in (LEAST_VERSION, sqlite3.sqlite_version_info))
        raise Unavailable(
            f"Tagrank needs SQLite {least} or later, but this Python has {found}. Use a Python "
            "with a newer one, such as those of python.org, uv or conda-forge."
        )
    return sqlite3.connect(
        f"{uri(path.absolute())}?{query}",
        uri=True,
        factory=kind,
        timeout=patience(),
        isolation_level=None,
        check_same_thread=False,
    )


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}-{suffix}")


def _stamp(path: Path) -> list[tuple[int, int]]:
    found = []
    for each in (path, _beside(path, "wal")):
        with suppress(FileNotFoundError):
            found.append(each.stat())
    return [(each.st_size, each.st_mtime_ns) for each in found if each.st_size]
