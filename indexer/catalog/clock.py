"""The database's time of day, on which all machines agree, whatever their own clocks say."""

from typing import Any

from sqlalchemy import Double
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement


class Now(FunctionElement[float]):
    """Seconds since 1970. It can jump either way, like any time of day."""

    type = Double()
    inherit_cache = True


@compiles(Now, "postgresql")
def _on_postgresql(*_: Any, **__: Any) -> str:
    # now() is the start of the transaction, which may have waited long for its turn.
    return "date_part('epoch', statement_timestamp())"


@compiles(Now, "sqlite")
def _on_sqlite(*_: Any, **__: Any) -> str:
    return "((julianday('now') - julianday('1970-01-01')) * 86400)"
