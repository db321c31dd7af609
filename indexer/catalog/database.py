"""Transactions on SQLite or PostgreSQL."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError, DBAPIError, OperationalError

from indexer.errors import Refused, Unavailable

SCHEMA = "0002"
_WRITER_LOCK = 0x7461_6772_616E_6B  # "tagrank"


class Catalog:
    """Readers see a snapshot and never wait. Writers take turns, on both databases.

    One writer at a time rules out deadlocks and lost updates, and makes versions rise in the
    order of commits. In return, nothing slow may happen inside `writing`.
    """

    def __init__(self, location: str | Path) -> None:
        self._engine = _sqlite(location) if isinstance(location, Path) else _postgresql(location)
        self._embedded = self._engine.dialect.name == "sqlite"
        # SQLite's writers poll for their turn. Threads of one process can queue instead.
        self._turn = threading.Lock()
        self._upgrade()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        postgresql = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
        with self._transaction("BEGIN" if self._embedded else postgresql) as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        postgresql = (
            f"SELECT pg_advisory_xact_lock({_WRITER_LOCK}),"
            # A writer whose machine vanished must not hold the lock for ever.
            " set_config('idle_in_transaction_session_timeout', '60s', true)"
        )
        opening = "BEGIN IMMEDIATE" if self._embedded else postgresql
        with self._turn, self._transaction(opening) as connection:
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, opening: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(opening)
                yield connection
        except DBAPIError as error:
            # SQLite reports a damaged file with the plain class.
            failing = isinstance(error, OperationalError) or type(error) is DatabaseError
            if not (failing or error.connection_invalidated):
                raise
            cause = str(error.orig).partition("\n")[0]
            raise Unavailable(f"The catalog is unavailable: {cause}") from error

    def _upgrade(self) -> None:
        with self.reading() as connection:
            if inspect(connection).has_table("alembic_version"):
                stored = connection.exec_driver_sql("SELECT version_num FROM alembic_version")
                if stored.scalar() == SCHEMA:
                    return
        # Alembic is slow to import, and a current catalog does not need it.
        from indexer.catalog.migrations import upgrade

        with self.writing() as connection:
            upgrade(connection)


def _sqlite(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        # The driver's own BEGIN comes too late for a snapshot, so `_transaction` sends it.
        connect_args={"isolation_level": None, "timeout": 60},
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql(address: str) -> Engine:
    expected = "TAGRANK_DATABASE_URL must look like postgresql://user:password@host/database."
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise Refused(expected) from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise Refused(expected)
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 5},
        pool_pre_ping=True,
        hide_parameters=True,
    )
