"""Single values about the whole library, and the clock that gives versions."""

import json
import time
from typing import Any, Literal, get_args

from sqlalchemy import (
    Connection,
    Executable,
    Text,
    bindparam,
    cast,
    func,
    literal,
    select,
    text,
    union_all,
)

from indexer.catalog import transactions
from indexer.catalog.sql import upsert
from indexer.catalog.tables import counters, facts

# Whose photos are until the first account takes them over.
FIRST_OWNER = "me"

Count = Literal[
    "photos",  # how many were ever encoded
    "statements",  # how many ever changed
]
Fact = Literal[
    Count,
    "id",  # names the search index, so that two libraries can share a server
    "secret",  # signs what the web UI hands out
    "default_owner",
    "had_users",  # true once the first account was made, even if it is gone
    "clock",  # on SQLite. PostgreSQL has a sequence, for which nobody waits.
    "encoder",  # {"spec": what the user chose, "name": the kind of features that it gives}
    "model",  # {"file": its name, "photos" and "statements": those counts at training}
    "index",  # a digest of the place where the search index was last filled
]

_everything = select(facts.c.name, cast(facts.c.value, Text)).union_all(
    select(counters.c.name, cast(func.sum(counters.c.amount), Text)).group_by(counters.c.name)
)
_free_part = select(counters.c.id).filter_by(name=bindparam("count")).limit(1)
_increase = (
    counters.update()
    .where(counters.c.id == _free_part.with_for_update(skip_locked=True).scalar_subquery())
    .values(amount=counters.c.amount + bindparam("more"))
)
# Whoever needs a version also needs the facts.
_with_version: Executable = union_all(
    *_everything.selects, select(literal("version"), cast(func.tick(), Text))
)


def get(connection: Connection, name: Fact) -> Any:
    """A transaction reads them once."""
    transaction = transactions.of(connection)
    if transaction.facts is None:
        transaction.facts = _read(connection, _everything)
    return transaction.facts.get(name)


def knows_words(connection: Connection) -> bool:
    """Whether the encoder has a text tower, and with it regions."""
    encoder = get(connection, "encoder")
    return bool(encoder) and encoder["spec"] != "classic"


def put(connection: Connection, name: Fact, value: Any) -> None:
    if name in get_args(Count):
        connection.execute(counters.delete().filter_by(name=name))
        connection.execute(counters.insert(), {"name": name, "amount": value})
    else:
        upsert(connection, facts, [{"name": name, "value": value}])
    _remember(connection, name, value)


def increase(connection: Connection, name: Count, amount: int) -> None:
    """It adds to a part of the count that no other transaction is holding."""
    total = (get(connection, name) or 0) + amount
    if not connection.execute(_increase, {"count": name, "more": amount}).rowcount:
        connection.execute(counters.insert(), {"name": name, "amount": amount})
    _remember(connection, name, total)


def tick(connection: Connection) -> int:
    """This transaction's version, which is above those of all that have committed.

    One owner's versions therefore rise in the order of commits. Different owners' do not: see
    `following`. Versions follow the wall clock, in microseconds, so that they also stay above those
    that a search index saw before the catalog was restored from a backup.
    """
    transaction = transactions.of(connection)
    if transaction.version is None:
        if connection.dialect.name == "postgresql":
            transaction.facts = _read(connection, _with_version)
            transaction.version = transaction.facts.pop("version")
        else:
            transaction.version = max(latest_version(connection) + 1, time.time_ns() // 1000)
            put(connection, "clock", transaction.version)
    return transaction.version


def latest_version(connection: Connection) -> int:
    """No committed version is higher. A lower one may have yet to commit."""
    if connection.dialect.name == "postgresql":
        return connection.execute(text("SELECT last_value FROM clock")).scalar_one()
    return get(connection, "clock") or 0


def resume_clock(connection: Connection, version: int) -> None:
    """After another catalog's rows were copied in: versions go on from that one's latest."""
    transaction = transactions.of(connection)
    transaction.facts = transaction.version = None
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.tick(version)))
    else:
        put(connection, "clock", max(version, latest_version(connection)))


def _read(connection: Connection, query: Executable) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in connection.execute(query)}


def _remember(connection: Connection, name: Fact, value: Any) -> None:
    if (known := transactions.of(connection).facts) is not None:
        known[name] = value
