"""Transactions on SQLite or PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DatabaseError, DBAPIError, OperationalError

from indexer.catalog.copying import copy_file
from indexer.catalog.postgresql import PostgreSQL
from indexer.catalog.sqlite import SQLite
from indexer.catalog.tables import facts
from indexer.errors import Unavailable
from indexer.storage import scratch_folder
from indexer.turns import Turns

SCHEMA = "0002"
# PostgreSQL's codes for a standby, and for a role that may only read.
_NOT_WRITABLE = ("25006", "42501")


class Catalog:
    """Readers see a snapshot and never wait. Writers take turns, on both databases.

    One writer at a time rules out deadlocks and lost updates, and makes versions rise in the
    order of commits. In return, nothing slow may happen inside `writing`.
    """

    def __init__(self, location: str | Path) -> None:
        self._database = SQLite(location) if isinstance(location, Path) else PostgreSQL(location)
        self._turns = Turns("the catalog")
        self._cleanup = ExitStack()
        self._cleanup.callback(self._database.engine.dispose)
        # Where an old catalog cannot be written, readers get a migrated copy of it.
        self._copy: Catalog | None = None
        try:
            self._upgrade()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        database = (self._copy or self)._database
        with self._plain_errors(), database.connect_to_read() as connection, connection.begin():
            database.begin_reading(connection)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Raises Busy if the turn does not come: within seconds in a request, else in a minute."""
        if self._copy:
            raise Unavailable(
                "The catalog has an older format. It was read-only, or its disk was full, when "
                "Tagrank started, so it could not be upgraded."
            )
        with (
            self._plain_errors(),
            self._database.engine.connect() as connection,
            self._turns.take(partial(self._database.begin_writing, connection)),
            self._plain_errors(),
        ):
            try:
                yield connection
                connection.commit()
            finally:
                # Before the next thread's turn.
                connection.close()

    def try_writing(self) -> None:
        """Raises what a write would raise now, and changes nothing."""
        with self.writing() as connection:
            self._database.lock_tables(connection)
            connection.execute(facts.update().values(name=facts.c.name))
            connection.rollback()

    def is_writable(self) -> bool:
        with self._plain_errors():
            return not self._copy and self._database.is_writable()

    def close(self) -> None:
        self._cleanup.close()

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            if self._database.is_locked(error):
                raise self._turns.refusal() from error
            # SQLite reports a damaged file with the plain class.
            failing = isinstance(error, OperationalError) or type(error) is DatabaseError
            refusing = getattr(error.orig, "sqlstate", None) in _NOT_WRITABLE
            if not (failing or refusing or error.connection_invalidated):
                raise
            cause = str(error.orig).partition("\n")[0]
            raise Unavailable(f"The catalog is unavailable: {cause}") from error

    def _upgrade(self) -> None:
        stored = self._stored_format()
        if stored == SCHEMA:
            return
        if stored and isinstance(self._database, SQLite) and not self.is_writable():
            self._copy = self._migrated_copy(self._database.path)
            return
        # Alembic is slow to import, and a current catalog does not need it.
        from indexer.catalog.migrations import upgrade

        with self.writing() as connection:
            upgrade(connection)

    def _stored_format(self) -> str | None:
        with self.reading() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def _migrated_copy(self, path: Path) -> "Catalog":
        try:
            copy = self._cleanup.enter_context(scratch_folder()) / path.name
            copy_file(path, copy)
        except (OSError, sqlite3.DatabaseError) as error:
            raise Unavailable(
                f"{path} is read-only and of an older format, so it needs a temporary copy: {error}"
            ) from error
        return self._cleanup.enter_context(closing(Catalog(copy)))
