"""Ways to run statements that the whole catalog shares."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any

from more_itertools import chunked
from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Row,
    Select,
    Table,
    bindparam,
    select,
    tuple_,
)
from sqlalchemy.sql.util import find_tables

from indexer.catalog import transactions

AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]

# Far below both databases' limits on the parameters of one statement.
_VALUES_AT_ONCE = 5000
# What a writer read for no more values than this, it remembers.
_FEW_VALUES = 100


def conflicting_insert(connection: Connection, table: Table) -> Any:
    """An INSERT that offers `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return dialect_insert(connection.dialect.name, table)


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(_upsert(connection.dialect.name, table, tuple(rows[0])), rows)


def delete_unlocked(connection: Connection, table: Table, which: ColumnElement[bool]) -> None:
    """For tidying up, which leaves to a later time what another transaction is holding."""
    free = select(*table.primary_key).where(which).with_for_update(skip_locked=True)
    connection.execute(table.delete().where(tuple_(*table.primary_key).in_(free)))


def as_dict(rows: Iterable[AnyRow]) -> dict[Any, Any]:
    """Rows of two columns. `dict` alone would take a result for a mapping of its columns."""
    return {row[0]: row[1] for row in rows}


def select_among(
    connection: Connection, query: AnySelect, column: ColumnElement[Any], values: Iterable[Any]
) -> Iterator[AnyRow]:
    """The rows of `query` whose `column` is among `values`, however many those are."""
    for some in chunked(values, _VALUES_AT_ONCE):
        yield from connection.execute(query.where(column.in_(some))).all()


class Lookup:
    """The same for owners' rows that every change reads, often in several of its steps.

    Make one for each module, since building a statement costs more than running it. A writer
    reads the rows once, and again only after it has changed one of their tables.
    """

    def __init__(self, query: AnySelect, column: ColumnElement[Any]) -> None:
        self._one = query.where(column == bindparam("among"))
        self._several = query.where(column.in_(bindparam("among")))
        self.tables = frozenset(
            each for each in find_tables(query, check_columns=True) if isinstance(each, Table)
        )

    def __call__(
        self, connection: Connection, values: Iterable[Any], **others: Any
    ) -> list[AnyRow]:
        """`others` are the query's own parameters."""
        wanted, known = list(values), transactions.of(connection).rows_read
        if known is None or len(wanted) > _FEW_VALUES:
            return self._read(connection, wanted, others)
        key = self.tables, self, frozenset(wanted), *others.items()
        if key not in known:
            known[key] = self._read(connection, wanted, others)
        return known[key]

    def _read(self, connection: Connection, values: list[Any], others: Any) -> list[AnyRow]:
        if len(values) == 1:
            return list(connection.execute(self._one, {"among": values[0], **others}))
        parts = ({"among": some, **others} for some in chunked(values, _VALUES_AT_ONCE))
        return [row for part in parts for row in connection.execute(self._several, part).all()]


def forget_changed(connection: Connection, statement: Executable, *_: Any) -> None:
    """It is told of every statement, and keeps what the lookups remember true."""
    known = transactions.of(connection).rows_read
    if known and not statement.is_select:
        changed = _reach(statement.table, statement.is_delete) if statement.is_dml else None  # type: ignore[attr-defined]
        for key in [key for key in known if changed is None or not changed.isdisjoint(key[0])]:
            del known[key]


@cache
def _reach(table: Table, deleting: bool) -> frozenset[Table]:
    """Deleting a row also deletes those that refer to it."""
    others = table.metadata.tables.values() if deleting else ()
    below = [each for each in others if any(key.references(table) for key in each.foreign_keys)]
    return frozenset([table]).union(*(_reach(each, True) for each in below if each is not table))


def dialect_insert(dialect: str, table: Table) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


@cache
def _upsert(dialect: str, table: Table, columns: tuple[str, ...]) -> Any:
    insert = dialect_insert(dialect, table)
    changes = {name: insert.excluded[name] for name in columns if not table.c[name].primary_key}
    return insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
