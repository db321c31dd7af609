"""What the catalog's functions know of the transaction that they work in."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from indexer.names import name_key


@dataclass
class Transaction:
    # The keys of the owners whose rows it may change. None is the whole library.
    owners: frozenset[str] | None = None
    # On PostgreSQL, each of its statements then commits alone.
    is_bookkeeping: bool = False
    version: int | None = None
    facts: dict[str, Any] | None = None
    # Only a writer's. Each key begins with the tables that the rows came from.
    rows_read: dict[tuple[Any, ...], list[Any]] | None = None
    jobs_owed: int = 0
    # While this is a list, owners' jobs gather in it, to be written at once.
    gathered_jobs: list[dict[str, Any]] | None = None
    # By stage and subject. They are nobody's, so they are written only with the commit.
    common_jobs: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)

    def attach(self, connection: Connection) -> None:
        connection.execution_options(tagrank_transaction=self)

    def require(self, owners: Iterable[str]) -> None:
        if self.owners is not None and not self.owners.issuperset(map(name_key, owners)):
            raise RuntimeError("The transaction changes the rows of an owner that it did not lock.")


def of(connection: Connection) -> Transaction:
    return connection.get_execution_options().get("tagrank_transaction") or Transaction()
