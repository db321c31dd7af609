"""What people say about tags in Tagrank itself."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from sqlalchemy import Connection, bindparam

from indexer.catalog import statements
from indexer.catalog.jobs import Urgency
from indexer.catalog.sql import upsert
from indexer.catalog.tables import corrections


class Verdict(NamedTuple):
    name: str
    # "dropped" is renamed away, which is no negative example. "outdated" is removed, under a name
    # that was changed since.
    verdict: Literal["added", "removed", "dropped", "outdated"]


# By photo and tag. None withdraws a verdict, so that the photo's files have their say again.
Verdicts = Mapping[tuple[int, str], Verdict | None]


def load(connection: Connection, ids: Iterable[int]) -> Verdicts:
    found = statements.load_corrections(connection, ids).values()
    return {
        (row.photo_id, row.key): Verdict(row.name, row.verdict) for rows in found for row in rows
    }


def store(connection: Connection, verdicts: Verdicts) -> None:
    write(connection, verdicts)
    statements.settle(connection, {id for id, _ in verdicts}, Urgency.WAITED_FOR)


def write(connection: Connection, verdicts: Verdicts) -> None:
    """Their photos must be settled before the transaction ends."""
    given = [
        {"photo_id": id, "key": key, **verdict._asdict()}
        for (id, key), verdict in verdicts.items()
        if verdict
    ]
    upsert(connection, corrections, given)
    withdrawn = [{"id": id, "tag": key} for (id, key), verdict in verdicts.items() if not verdict]
    if withdrawn:
        one = corrections.delete().filter_by(photo_id=bindparam("id"), key=bindparam("tag"))
        connection.execute(one, withdrawn)
