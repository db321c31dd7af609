"""The catalog in a SQLite file, which has one writer at a time."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Insert, NullPool, QueuePool, create_engine
from sqlalchemy.exc import DBAPIError, OperationalError

from indexer import sqlite_files
from indexer.catalog import facts
from indexer.catalog.following import Mark
from indexer.turns import REQUEST_SECONDS

# The last leaves nothing of an erased owner in the file.
_PRAGMAS = ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON")
# SQLite polls for a lock ever less often, and would miss the gaps between an import's writes.
_TRY_SECONDS = 0.05


class SQLite:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.engine = create_engine(
            "sqlite://",
            creator=partial(sqlite_files.connect, path, *_PRAGMAS, create=True),
            poolclass=QueuePool,
            max_overflow=-1,
            hide_parameters=True,
        )
        self._read_only = create_engine(
            "sqlite://",
            creator=partial(sqlite_files.connect_to_read, path),
            poolclass=NullPool,
            hide_parameters=True,
        )

    def connect_to_read(self) -> Connection:
        return self._connect_to_write() or self._read_only.connect()

    def is_writable(self) -> bool:
        if connection := self._connect_to_write():
            connection.close()
        return connection is not None

    def begin_reading(self, connection: Connection) -> None:
        # The driver's own BEGIN would come too late for a snapshot.
        connection.exec_driver_sql("BEGIN")

    def begin_following(self, connection: Connection) -> Mark:
        self.begin_reading(connection)
        return Mark(facts.latest_version(connection))

    def begin_writing(
        self, connection: Connection, owners: Collection[str] | None, seconds: float
    ) -> bool:
        _set_timeout(connection, min(seconds, _TRY_SECONDS))
        try:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        except OperationalError as error:
            if self.is_locked(error):
                return False
            raise
        finally:
            _set_timeout(connection, REQUEST_SECONDS)
        return True

    def commit(
        self, connection: Connection, insert: Insert, rows: Sequence[Mapping[str, Any]]
    ) -> None:
        if rows:
            connection.execute(insert, rows)
        connection.commit()

    def silent_owners(
        self, connection: Connection, owners: Collection[str], seconds: float
    ) -> set[str]:
        return set()

    def lock_tables(self, connection: Connection) -> None:
        """A writer holds the whole file already."""

    def is_locked(self, error: DBAPIError) -> bool:
        return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY

    def _connect_to_write(self) -> Connection | None:
        try:
            return self.engine.connect()
        except OperationalError as error:
            if isinstance(error.orig, sqlite_files.Unwritable) and self.path.exists():
                return None
            raise


def _set_timeout(connection: Connection, seconds: float) -> None:
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {round(1000 * seconds)}")
