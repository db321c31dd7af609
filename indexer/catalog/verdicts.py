"""What people say about tags, over and above their files' keywords.

A photo whose verdicts changed must be reconciled before the transaction ends.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, Self

from sqlalchemy import ColumnElement, Connection, bindparam, literal, select

from indexer.catalog.sql import Lookup, conflicting_insert, select_among, upsert
from indexer.catalog.tables import corrections
from indexer.reading.records import Keyword


class Verdict(NamedTuple):
    name: str
    # "dropped" is renamed away or deleted from a file, which is no negative example. "outdated"
    # is removed, under a name that was changed since.
    verdict: Literal["added", "removed", "dropped", "outdated"]
    # A line for each of its places in the keyword tree, with tabs between the parents. Without
    # any, it stands where the photo's files have it. As text, it comes back from JSON unchanged.
    parents: str = ""

    @classmethod
    def adding(cls, name: str, places: Iterable[Keyword]) -> Self:
        lines = dict.fromkeys("\t".join(each.parents) + "\n" for each in places)
        return cls(name, "added", "".join(lines))

    @property
    def places(self) -> list[Keyword]:
        lines = self.parents.split("\n")[:-1]
        return [Keyword(self.name, tuple(line.split("\t")) if line else ()) for line in lines]


# By photo and tag. None withdraws a verdict, so that the photo's files have their say again.
Verdicts = Mapping[tuple[int, str], Verdict | None]

_of_photos = Lookup(select(corrections).order_by(corrections.c.key), corrections.c.photo_id)


def by_photo(connection: Connection, ids: Iterable[int]) -> defaultdict[int, dict[str, Verdict]]:
    found: defaultdict[int, dict[str, Verdict]] = defaultdict(dict)
    for row in _of_photos(connection, ids):
        found[row.photo_id][row.key] = Verdict(row.name, row.verdict, row.parents)
    return found


def has_parents(photo_id: ColumnElement[int]) -> ColumnElement[bool]:
    nested = corrections.c.parents.not_in([literal(""), literal("\n")])
    return select(corrections).where(corrections.c.photo_id == photo_id, nested).exists()


def load(connection: Connection, ids: Iterable[int]) -> Verdicts:
    found = by_photo(connection, ids)
    return {(id, key): verdict for id in found for key, verdict in found[id].items()}


def times(connection: Connection, ids: Iterable[int]) -> dict[tuple[int, str], float]:
    """When each verdict on these photos was given."""
    query = select(*corrections.c["photo_id", "key", "made"])
    rows = select_among(connection, query, corrections.c.photo_id, ids)
    return {(id, key): made for id, key, made in rows}


def fill_in(connection: Connection, photo_id: int, given: Iterable[tuple[str, Verdict]]) -> None:
    """Add verdicts by tag. One that the photo has already prevails."""
    now = time.time()
    if rows := [_row(photo_id, key, each, now) for key, each in given]:
        insert = conflicting_insert(connection, corrections)
        connection.execute(insert.on_conflict_do_nothing(), rows)


def write(connection: Connection, verdicts: Verdicts, made: float | None = None) -> None:
    made = time.time() if made is None else made
    given = [_row(id, key, verdict, made) for (id, key), verdict in verdicts.items() if verdict]
    upsert(connection, corrections, given)
    withdrawn = [{"id": id, "tag": key} for (id, key), verdict in verdicts.items() if not verdict]
    if withdrawn:
        one = corrections.delete().filter_by(photo_id=bindparam("id"), key=bindparam("tag"))
        connection.execute(one, withdrawn)


def copy(connection: Connection, former_id: int, photo_id: int) -> None:
    """Give a photo another's verdicts, with their times. One that it has already prevails."""
    theirs = connection.execute(select(corrections).filter_by(photo_id=former_id))
    if rows := [{**row._asdict(), "photo_id": photo_id} for row in theirs]:
        insert = conflicting_insert(connection, corrections)
        connection.execute(insert.on_conflict_do_nothing(), rows)


def _row(photo_id: int, key: str, verdict: Verdict, made: float) -> dict[str, object]:
    return {"photo_id": photo_id, "key": key, "made": made, **verdict._asdict()}
