"""The index's SQLite file, and the layout of the arrays in it.

Photos are written in segments, which never change except to mark a photo as dead. So a write
costs the same in any size of library, and readers keep what they have read of a segment.
"""

import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from pathlib import Path

import numpy as np

from indexer import sqlite_files
from indexer.search.interface import IndexMissing

# Raise this when the layout or the folding of names changes. Older indexes are then rebuilt.
FORMAT = 4

PHOTO = np.dtype(
    [
        ("id", "<i8"),
        ("batch", "<i8"),
        ("taken", "<i8"),
        ("owner", "<i4"),
        ("year", "<i2"),
        ("length", "u1"),
        ("shown", "u1"),
        ("shared", "?"),
        ("untagged", "?"),
        ("missing", "?"),
        ("rating", "i1"),
    ]
)
# `row` is a photo's place in its segment.
POSTING = np.dtype([("row", "<u2"), ("rank", "u1"), ("confidence", "<u2")])
# The term of a confident tag, less its last bit. A photo has `shown` of them, after those of the
# photo before it.
SHOWN = np.dtype("<i4")
FIRST_WORD = 1 << 29

_SCHEMA = f"""
    PRAGMA journal_mode = WAL;
    CREATE TABLE tags (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, folded TEXT NOT NULL);
    CREATE TABLE owners (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, folded TEXT NOT NULL);
    -- The terms of titles, folders and the like.
    CREATE TABLE words (id INTEGER PRIMARY KEY, digest INTEGER NOT NULL UNIQUE);
    CREATE INDEX tags_folded ON tags (folded);
    CREATE INDEX owners_folded ON owners (folded);
    -- A removed photo keeps its version, and has no segment.
    CREATE TABLE versions (
        id INTEGER PRIMARY KEY, version INTEGER, segment INTEGER, row INTEGER, missing INTEGER
    );
    CREATE TABLE segments (id INTEGER PRIMARY KEY AUTOINCREMENT, living INTEGER, alive BLOB);
    -- Arrays of PHOTO and of SHOWN.
    CREATE TABLE photos (segment INTEGER PRIMARY KEY, data BLOB);
    CREATE TABLE shown (segment INTEGER PRIMARY KEY, data BLOB);
    -- An array of POSTING for each term of a segment, under the id segment << 32 | term.
    CREATE TABLE postings (id INTEGER PRIMARY KEY, data BLOB);
    PRAGMA user_version = {FORMAT};
"""
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def term(tag: int, private: bool, confident: bool) -> int:
    """A tag has four posting lists, so that a search reads only those that it may match."""
    return tag << 2 | private << 1 | confident


def word_term(word: int, private: bool) -> int:
    """Beyond the terms of all tags, and never confident, so that no facet counts it."""
    return term(FIRST_WORD + word, private, confident=False)


def digest(word: str) -> int:
    """All that the index keeps of a word, so that it holds no text of a photo that is gone."""
    return int.from_bytes(blake2b(word.encode(), digest_size=8).digest(), signed=True)


def posting_id(segment: int, term: int) -> int:
    return segment << 32 | term


def create(path: Path) -> None:
    with closing(sqlite_files.connect(path, create=True)) as db:
        db.executescript(_SCHEMA)


@contextmanager
def transaction(
    path: Path, *, writing: bool = False, format: int = FORMAT
) -> Iterator[sqlite3.Connection]:
    """A connection for one use, which suits threads, forks and a file that has been replaced."""
    try:
        with closing(_connect(path, writing)) as db:
            # A transaction that has already read fails, and does not wait, if it cannot write.
            db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            if db.execute("PRAGMA user_version").fetchone() != (format,):
                raise IndexMissing
            yield db
            db.commit()
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", None) in _DAMAGED or not path.exists():
            raise IndexMissing from error
        raise


def empty_log(path: Path) -> None:
    """The log holds earlier states of the file. A search under way may keep it for now."""
    with closing(_connect(path, writing=True)) as db:
        db.execute("PRAGMA busy_timeout = 1000")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class Anchor:
    """An idle connection, which a server keeps so that no other is the first or the last.

    Those two lock the whole file for a moment. A process that froze then would stop every search.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with suppress(sqlite_files.Unwritable):
            weakref.finalize(self, sqlite_files.connect(path).close)


def _connect(path: Path, writing: bool) -> sqlite3.Connection:
    try:
        # The last connection to close locks searches out while it empties the log. So that is
        # done at the commit, which lets them in.
        return sqlite_files.connect(path, "wal_autocheckpoint = 1", "secure_delete = ON")
    except sqlite_files.Unwritable:
        if writing:
            raise
        return sqlite_files.connect_to_read(path)
