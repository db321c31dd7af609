"""The catalog on a PostgreSQL server.

Writers hold advisory locks: one for each of their owners, and the library's, shared unless they
may change anything. The driver is in autocommit mode, so that a transaction begins and takes its
locks in one exchange with the server.
"""

import hashlib
import logging
import time
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import URL, Connection, Insert, create_engine, make_url, text
from sqlalchemy.engine import Dialect
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from indexer.catalog.following import Mark
from indexer.catalog.tables import metadata
from indexer.errors import Refused
from indexer.turns import patience

# A writer that has been silent for this long loses its turn. A waiting command outlasts it.
SILENT_SECONDS = 45

_LIBRARY_LOCK = 0x7461_6772_616E_6B  # "tagrank"
# The server has room for a few thousand locks. A writer with more owners takes the library's.
_MOST_OWNERS = 500
_TRY_SECONDS = 1.0
# Nobody queues with other locks behind a writer that has been silent for this long.
_SUSPECT_SECONDS = 0.25
_LEAST_ROW_SECONDS = 0.5
# A lock's time-out, and a deadlock.
_LOCKED = ("55P03", "40P01")

_SILENT_WRITERS = """
    SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user
        AND application_name = 'tagrank writer' AND wait_event_type = 'Client'
        AND state_change < clock_timestamp() - CAST(:silence AS interval)
"""
# The server's own time-out misses a client that froze in the middle of a batch of statements.
_END_SILENT_WRITERS = text(f"SELECT pg_terminate_backend(pid) FROM ({_SILENT_WRITERS}) AS silent")
_LOCKS_OF_SILENT_WRITERS = text(f"""
    SELECT classid, objid FROM pg_locks
    WHERE locktype = 'advisory' AND granted AND pid IN ({_SILENT_WRITERS})
""")
# `tick` locks a version until its transaction ends, and only then moves the clock to it.
_LOCKED_VERSIONS = text("""
    SELECT (classid::bigint << 32) | objid::bigint FROM pg_locks
    WHERE locktype = 'advisory' AND objsubid = 1
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
""")

log = logging.getLogger(__name__)


class PostgreSQL:
    def __init__(self, address: str) -> None:
        self.engine = create_engine(
            _parse(address),
            # Without the last two, a server whose machine vanished is awaited for hours.
            connect_args={"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5},
            isolation_level="AUTOCOMMIT",
            pool_size=8,
            # The lanes bound the connections. A shared limit would let one lane starve the others.
            max_overflow=-1,
            hide_parameters=True,
        )

    def connect_to_read(self) -> Connection:
        return self.engine.connect()

    def is_writable(self) -> bool:
        with self.engine.connect() as connection:
            return _begin(connection, "SHOW transaction_read_only").scalar() == "off"

    def begin_reading(self, connection: Connection) -> None:
        _begin(connection, f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_wait(patience())}")

    def begin_following(self, connection: Connection) -> Mark:
        # Before the snapshot, which therefore has all that ended before the mark.
        latest = _begin(connection, "SELECT last_value FROM clock").scalar_one()
        versions = connection.scalars(_LOCKED_VERSIONS).all()
        self.begin_reading(connection)
        return Mark(latest, frozenset(each for each in versions if 0 < each <= latest))

    def begin_bookkeeping(self, connection: Connection) -> None:
        _begin(connection, f"SET lock_timeout = '{_duration(patience())}'")

    def begin_writing(
        self, connection: Connection, owners: Collection[str] | None, seconds: float
    ) -> bool:
        if owners is not None and len(owners) > _MOST_OWNERS:
            owners = None
        if (owners is None or len(owners) > 1) and self._would_stall(connection, owners):
            time.sleep(min(seconds, _SUSPECT_SECONDS))
        elif self._lock(connection, owners, seconds):
            return True
        if connection.scalar(_END_SILENT_WRITERS, {"silence": _duration(SILENT_SECONDS)}):
            log.warning("Ended a transaction that was silent for %d seconds.", SILENT_SECONDS)
        return False

    def commit(
        self, connection: Connection, insert: Insert, rows: Sequence[Mapping[str, Any]]
    ) -> None:
        """The rows go in one message with the commit, so a frozen process cannot keep them."""
        if rows:
            # Slow to import, and SQLite does not need it.
            from psycopg import ClientCursor

            statement, constants = _compiled(insert, connection.dialect, tuple(rows[0]))
            with ClientCursor(connection.connection.driver_connection) as cursor:  # type: ignore[arg-type]
                script = [cursor.mogrify(statement, constants | dict(row)) for row in rows]
            verbatim = {"no_parameters": True}
            connection.exec_driver_sql(";".join([*script, "COMMIT"]), execution_options=verbatim)
        connection.commit()

    def silent_owners(
        self, connection: Connection, owners: Collection[str], seconds: float
    ) -> set[str]:
        """Those whose lock is held by a writer that has been silent for this long."""
        held = _silent_locks(connection, seconds)
        return {owner for owner in owners if _lock_of(owner) in held}

    def lock_tables(self, connection: Connection) -> None:
        names = ", ".join(f'"{name}"' for name in metadata.tables)
        connection.exec_driver_sql(f"LOCK TABLE {names} IN ROW EXCLUSIVE MODE")

    def is_locked(self, error: DBAPIError) -> bool:
        return getattr(error.orig, "sqlstate", None) in _LOCKED

    def _would_stall(self, connection: Connection, owners: Collection[str] | None) -> bool:
        """Whether waiting for these locks would make others wait for a frozen writer too."""
        held = _silent_locks(connection, _SUSPECT_SECONDS)
        return bool(held) if owners is None else not held.isdisjoint(map(_lock_of, owners))

    def _lock(self, connection: Connection, owners: Collection[str] | None, seconds: float) -> bool:
        locks = [f"pg_advisory_xact_lock{'' if owners is None else '_shared'}({_LIBRARY_LOCK})"]
        # Always in the same order, which rules out deadlocks.
        locks += [f"pg_advisory_xact_lock{each}" for each in sorted(map(_lock_of, owners or ()))]
        script = [
            "BEGIN ISOLATION LEVEL READ COMMITTED",
            f"SET LOCAL idle_in_transaction_session_timeout = '{_duration(SILENT_SECONDS)}'",
            "SET LOCAL application_name = 'tagrank writer'",
            _wait(min(seconds, _TRY_SECONDS)),
            f"SELECT {', '.join(locks)}",
            # Another program, such as psql, locks rows without taking a turn.
            _wait(max(seconds, _LEAST_ROW_SECONDS)),
        ]
        try:
            _begin(connection, ";".join(script))
        except OperationalError as error:
            if not self.is_locked(error):
                raise
            connection.rollback()
            return False
        return True


def _begin(connection: Connection, statement: Any, parameters: Any = None) -> Any:
    """A first statement is tried twice, since the server may have closed a pooled connection."""
    execute: Any = connection.exec_driver_sql if isinstance(statement, str) else connection.execute
    try:
        return execute(statement, parameters)
    except DBAPIError as error:
        if not error.connection_invalidated:
            raise
    connection.rollback()
    return execute(statement, parameters)


def _silent_locks(connection: Connection, seconds: float) -> set[tuple[int, int]]:
    rows = _begin(connection, _LOCKS_OF_SILENT_WRITERS, {"silence": _duration(seconds)})
    return {(high, low) for high, low in rows}


def _lock_of(owner: str) -> tuple[int, int]:
    digest = hashlib.sha256(owner.encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:4]) >> 1, int.from_bytes(digest[4:8]) >> 1


@cache
def _compiled(
    insert: Insert, dialect: Dialect, columns: tuple[str, ...]
) -> tuple[str, dict[str, Any]]:
    compiled = insert.compile(dialect=dialect, column_keys=list(columns))
    return str(compiled), dict(compiled.params or {})


def _parse(address: str) -> URL:
    expected = "TAGRANK_DATABASE_URL must look like postgresql://user:password@host/database."
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise Refused(expected) from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise Refused(expected)
    return url.set(drivername="postgresql+psycopg")


def _wait(seconds: float) -> str:
    return f"SET LOCAL lock_timeout = '{_duration(seconds)}'"


def _duration(seconds: float) -> str:
    """Never 0, which means no limit."""
    return f"{max(round(1000 * seconds), 1)}ms"
