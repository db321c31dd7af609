"""Transactions on SQLite or PostgreSQL."""

import sqlite3
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, event, inspect, select
from sqlalchemy.exc import DatabaseError, DBAPIError, OperationalError

from indexer.catalog import jobs
from indexer.catalog.copying import copy_file
from indexer.catalog.following import Mark
from indexer.catalog.postgresql import PostgreSQL
from indexer.catalog.sql import forget_changed
from indexer.catalog.sqlite import SQLite
from indexer.catalog.tables import facts
from indexer.catalog.transactions import Transaction
from indexer.errors import Busy, Unavailable
from indexer.names import name_key
from indexer.storage import scratch_folder
from indexer.turns import Turns

SCHEMA = "0002"
# A worker passes over the owners of a writer that has been silent for this long.
FROZEN_SECONDS = 2.0
# PostgreSQL's codes for a standby, and for a role that may only read.
_NOT_WRITABLE = ("25006", "42501")


class OwnersHeld(Busy):
    def __init__(self, owners: set[str]) -> None:
        super().__init__("Another writer is holding an owner's photos.")
        self.owners = owners


class Catalog:
    """Readers see a snapshot and never wait. Each owner's writers take turns.

    On SQLite all writers do. Nothing slow may happen inside a write transaction.
    """

    def __init__(self, location: str | Path) -> None:
        self._database = SQLite(location) if isinstance(location, Path) else PostgreSQL(location)
        event.listen(self._database.engine, "before_execute", forget_changed)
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
        with self._plain_errors(), database.connect_to_read() as connection:
            Transaction().attach(connection)
            database.begin_reading(connection)
            yield connection
            connection.commit()

    @contextmanager
    def following(self) -> Iterator[tuple[Connection, Mark]]:
        """A snapshot that has all that was committed before the mark."""
        database = (self._copy or self)._database
        with self._plain_errors(), database.connect_to_read() as connection:
            Transaction().attach(connection)
            yield connection, database.begin_following(connection)
            connection.commit()

    def writing(self, owners: Iterable[str] | None = None) -> AbstractContextManager[Connection]:
        """For a change to these owners' rows. Without any named, every other writer waits for it.

        Raises Busy if the turn does not come: within seconds in a request, else in a minute.
        """
        keys = None if owners is None else frozenset(map(name_key, owners))

        def begin(connection: Connection, seconds: float) -> bool:
            return self._database.begin_writing(connection, keys, seconds)

        return self._changing(keys, keys, begin)

    @contextmanager
    def writing_for(self, find: Callable[[Connection], Collection[str]]) -> Iterator[Connection]:
        """The same for owners who must be looked up, and so may change until they are locked."""
        with self.reading() as connection:
            owners = find(connection)
        while True:
            with self.writing(owners) as connection:
                locked, owners = set(map(name_key, owners)), find(connection)
                if locked.issuperset(map(name_key, owners)):
                    yield connection
                    return

    def storing(self, owners: Collection[str]) -> AbstractContextManager[Connection]:
        """The same for a worker, which has better things to do than wait for a frozen owner."""
        keys = frozenset(map(name_key, owners))

        def begin(connection: Connection, seconds: float) -> bool:
            if self._database.begin_writing(connection, keys, seconds):
                return True
            if frozen := self._frozen(connection, owners):
                raise OwnersHeld(frozen)
            return False

        return self._changing(keys, object(), begin)

    @contextmanager
    def bookkeeping(self) -> Iterator[Connection]:
        """For leases, logins and the like. It must not be used to change an owner's photos.

        On PostgreSQL it takes no lock and each statement commits alone, so it waits for no writer,
        and holds up none if its process freezes.
        """
        if isinstance(self._database, SQLite):
            with self.writing([]) as connection:
                yield connection
            return
        with self._plain_errors(), self._database.engine.connect() as connection:
            Transaction(frozenset(), is_bookkeeping=True).attach(connection)
            self._database.begin_bookkeeping(connection)
            yield connection
            self._database.commit(connection, *jobs.owed_with_commit(connection))

    def frozen_among(self, owners: Collection[str]) -> set[str]:
        """Those of these owners whose lock is held by a writer that has gone silent."""
        with self._plain_errors(), self._database.connect_to_read() as connection:
            return self._frozen(connection, owners)

    def try_writing(self) -> None:
        """Raises what any owner's write would raise now, and changes nothing."""
        with self.writing([]) as connection:
            self._database.lock_tables(connection)
            free = select(facts.c.name).limit(1).with_for_update(skip_locked=True)
            connection.execute(
                facts.update().where(facts.c.name.in_(free)).values(name=facts.c.name)
            )
            connection.rollback()

    def is_writable(self) -> bool:
        with self._plain_errors():
            return not self._copy and self._database.is_writable()

    def close(self) -> None:
        self._cleanup.close()

    @contextmanager
    def _changing(
        self,
        owners: frozenset[str] | None,
        line: Hashable,
        begin: Callable[[Connection, float], bool],
    ) -> Iterator[Connection]:
        if self._copy:
            raise Unavailable(
                "The catalog has an older format. It was read-only, or its disk was full, when "
                "Tagrank started, so it could not be upgraded."
            )
        with (
            self._turns.first_in(None if isinstance(self._database, SQLite) else line) as wait,
            self._plain_errors(),
            self._database.engine.connect() as connection,
        ):
            Transaction(owners, rows_read={}).attach(connection)
            wait(partial(begin, connection))
            yield connection
            self._database.commit(connection, *jobs.owed_with_commit(connection))

    def _frozen(self, connection: Connection, owners: Collection[str]) -> set[str]:
        keys = self._database.silent_owners(connection, set(map(name_key, owners)), FROZEN_SECONDS)
        return {owner for owner in owners if name_key(owner) in keys}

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
