"""Single values about the whole library."""

import time
from typing import Any, Literal

from sqlalchemy import Connection, select

from indexer.catalog.sql import upsert
from indexer.catalog.tables import facts

# Whose photos are until the first account takes them over.
FIRST_OWNER = "me"

Fact = Literal[
    "id",  # names the search index, so that two libraries can share a server
    "secret",  # signs what the web UI hands out
    "default_owner",
    "had_users",  # true once the first account was made, even if it is gone
    "clock",
    "encoder",  # {"spec": what the user chose, "name": the kind of features that it gives}
    "model",  # {"file": its name, "photos" and "statements": the next two facts at training}
    "photos",  # how many were ever encoded
    "statements",  # how many ever changed
    "index",  # a digest of the place where the search index was last filled
]


def get(connection: Connection, name: Fact) -> Any:
    return connection.scalar(select(facts.c.value).where(facts.c.name == name))


def put(connection: Connection, name: Fact, value: Any) -> None:
    upsert(connection, facts, [{"name": name, "value": value}])


def increase(connection: Connection, name: Fact, amount: int) -> None:
    put(connection, name, (get(connection, name) or 0) + amount)


def latest_version(connection: Connection) -> int:
    """Whatever commits after this snapshot has a higher one."""
    return get(connection, "clock") or 0


def tick(connection: Connection, count: int = 1) -> int:
    """A version above all earlier ones, or the first of `count` such in a row.

    It follows the wall clock, in microseconds, so that it also stays above the versions that a
    search index saw before the catalog was restored from a backup.
    """
    version = max(latest_version(connection) + 1, time.time_ns() // 1000)
    put(connection, "clock", version + count - 1)
    return version
