"""What people say about tags in Tagrank itself.

A photo whose verdicts changed must be reconciled before the transaction ends.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from sqlalchemy import Connection, bindparam, select

from indexer.catalog.sql import conflicting_insert, select_among, upsert
from indexer.catalog.tables import corrections


class Verdict(NamedTuple):
    name: str
    # "dropped" is renamed away, which is no negative example. "outdated" is removed, under a name
    # that was changed since.
    verdict: Literal["added", "removed", "dropped", "outdated"]


# By photo and tag. None withdraws a verdict, so that the photo's files have their say again.
Verdicts = Mapping[tuple[int, str], Verdict | None]


def by_photo(connection: Connection, ids: Iterable[int]) -> defaultdict[int, dict[str, Verdict]]:
    found: defaultdict[int, dict[str, Verdict]] = defaultdict(dict)
    query = select(corrections).order_by(corrections.c.key)
    for row in select_among(connection, query, corrections.c.photo_id, ids):
        found[row.photo_id][row.key] = Verdict(row.name, row.verdict)
    return found


def load(connection: Connection, ids: Iterable[int]) -> Verdicts:
    found = by_photo(connection, ids)
    return {(id, key): verdict for id in found for key, verdict in found[id].items()}


def fill_in(connection: Connection, photo_id: int, given: Iterable[tuple[str, Verdict]]) -> None:
    """Add verdicts by tag. One that the photo has already prevails."""
    if rows := [{"photo_id": photo_id, "key": key, **each._asdict()} for key, each in given]:
        insert = conflicting_insert(connection, corrections)
        connection.execute(insert.on_conflict_do_nothing(), rows)


def write(connection: Connection, verdicts: Verdicts) -> None:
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
