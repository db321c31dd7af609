"""The catalog on a PostgreSQL server."""

import logging

from sqlalchemy import URL, Connection, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from indexer.catalog.tables import metadata
from indexer.errors import Refused
from indexer.turns import patience

# A writer that has been silent for this long loses its turn. A waiting command outlasts it.
SILENT_SECONDS = 45

_WRITER_LOCK = 0x7461_6772_616E_6B  # "tagrank"
_TRY_SECONDS = 1.0
_LEAST_ROW_SECONDS = 0.5
_LOCK_NOT_AVAILABLE = "55P03"

_TAKE_TURN = text(f"""
    SELECT set_config('lock_timeout', :for_turn, true),
        pg_advisory_xact_lock({_WRITER_LOCK}),
        set_config('lock_timeout', :for_rows, true),
        set_config('idle_in_transaction_session_timeout', :silence, true),
        set_config('application_name', 'tagrank writer', true)
""")
# The server's own time-out misses a client that froze in the middle of a batch of statements.
_END_SILENT_WRITER = text("""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user
        AND application_name = 'tagrank writer' AND wait_event_type = 'Client'
        AND state_change < clock_timestamp() - CAST(:silence AS interval)
""")

log = logging.getLogger(__name__)


class PostgreSQL:
    def __init__(self, address: str) -> None:
        self.engine = create_engine(
            _parse(address),
            # Without the last two, a server whose machine vanished is awaited for hours.
            connect_args={"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5},
            # The lanes bound the connections. A shared limit would let one lane starve the others.
            max_overflow=-1,
            pool_pre_ping=True,
            hide_parameters=True,
        )

    def connect_to_read(self) -> Connection:
        return self.engine.connect()

    def is_writable(self) -> bool:
        with self.engine.connect() as connection:
            return connection.exec_driver_sql("SHOW transaction_read_only").scalar() == "off"

    def begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql(
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY;"
            f" SET LOCAL lock_timeout = '{_duration(patience())}'"
        )

    def begin_writing(self, connection: Connection, seconds: float) -> bool:
        silence = {"silence": _duration(SILENT_SECONDS)}
        waits = {
            "for_turn": _duration(min(seconds, _TRY_SECONDS)),
            # Another program, such as psql, locks rows without taking a turn.
            "for_rows": _duration(max(seconds, _LEAST_ROW_SECONDS)),
        }
        try:
            connection.execute(_TAKE_TURN, waits | silence)
        except OperationalError as error:
            if not self.is_locked(error):
                raise
            connection.rollback()
            if connection.scalar(_END_SILENT_WRITER, silence):
                log.warning("Ended a transaction that was silent for %d seconds.", SILENT_SECONDS)
            connection.rollback()
            return False
        return True

    def lock_tables(self, connection: Connection) -> None:
        names = ", ".join(f'"{name}"' for name in metadata.tables)
        connection.exec_driver_sql(f"LOCK TABLE {names} IN ROW EXCLUSIVE MODE")

    def is_locked(self, error: DBAPIError) -> bool:
        return getattr(error.orig, "sqlstate", None) == _LOCK_NOT_AVAILABLE


def _parse(address: str) -> URL:
    expected = "TAGRANK_DATABASE_URL must look like postgresql://user:password@host/database."
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise Refused(expected) from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise Refused(expected)
    return url.set(drivername="postgresql+psycopg")


def _duration(seconds: float) -> str:
    """Never 0, which means no limit."""
    return f"{max(round(1000 * seconds), 1)}ms"
