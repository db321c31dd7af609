"""The catalog in a SQLite file."""

import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError, OperationalError

from indexer.turns import REQUEST_SECONDS

# SQLite polls for a lock ever less often, and would miss the gaps between an import's writes.
_TRY_SECONDS = 0.05


class SQLite:
    def __init__(self, path: Path) -> None:
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            # The driver's own BEGIN comes too late for a snapshot, so this class sends it.
            connect_args={"isolation_level": None, "timeout": REQUEST_SECONDS},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _configure)

    def begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def begin_writing(self, connection: Connection, seconds: float) -> bool:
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

    def lock_tables(self, connection: Connection) -> None:
        """A writer holds the whole file already."""

    def is_locked(self, error: DBAPIError) -> bool:
        return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def _configure(connection: Any, _record: Any) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _set_timeout(connection: Connection, seconds: float) -> None:
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {round(1000 * seconds)}")
