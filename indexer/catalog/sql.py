"""Statements that SQLAlchemy spells differently for each database."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any
from weakref import WeakKeyDictionary

from more_itertools import chunked
from sqlalchemy import ColumnElement, Connection, Row, Select, Table, bindparam, select, tuple_

AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]

# Far below both databases' limits on the parameters of one statement.
_VALUES_AT_ONCE = 5000
# Building a statement costs more than running it, so a query that is kept is narrowed only once.
_narrowed: WeakKeyDictionary[AnySelect, dict[ColumnElement[Any], AnySelect]] = WeakKeyDictionary()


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
        known = _narrowed.setdefault(query, {})
        if column not in known:
            known[column] = query.where(column.in_(bindparam("among")))
        yield from connection.execute(known[column], {"among": some}).all()


def dialect_insert(dialect: str, table: Table) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


@cache
def _upsert(dialect: str, table: Table, columns: tuple[str, ...]) -> Any:
    insert = dialect_insert(dialect, table)
    changes = {name: insert.excluded[name] for name in columns if not table.c[name].primary_key}
    return insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
