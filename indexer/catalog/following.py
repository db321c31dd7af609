"""Follows the rows that change, and misses none, although transactions commit out of order.

A row that is to be followed carries its transaction's version, from `facts.tick`. A reader notes
the latest version, and which lower ones have yet to commit. It comes back for those later, so a
transaction that is stuck holds up only its own rows.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, false, or_, select

from indexer.catalog.sql import AnyRow, AnySelect
from indexer.catalog.tables import photos
from indexer.errors import Refused

_CURSOR = re.compile(r"[0-9]{1,18}(_[0-9]{1,18}\.[0-9]{1,18}){0,1000}")


class Mark(NamedTuple):
    """Every transaction up to `latest` has ended, except the `unfinished`."""

    latest: int
    unfinished: frozenset[int] = frozenset()


START = Mark(-1)


def between(version: ColumnElement[int], earlier: Mark, later: Mark) -> ColumnElement[bool]:
    """True of the rows that were committed after one mark, and before the other."""
    ended = earlier.unfinished - later.unfinished
    return _newer(version, earlier.latest, later) | (version.in_(ended) if ended else false())


def changed_photos(connection: Connection, mark: Mark) -> Sequence[int]:
    return connection.scalars(select(photos.c.id).where(after(photos.c.version, mark))).all()


def after(version: ColumnElement[int], mark: Mark) -> ColumnElement[bool]:
    """True of the rows that were committed after the mark."""
    return (version > mark.latest) | version.in_(mark.unfinished)


def page(
    connection: Connection,
    query: AnySelect,
    version: ColumnElement[int],
    key: ColumnElement[int],
    cursor: str,
    mark: Mark,
    most: int,
) -> tuple[Sequence[AnyRow], str]:
    """The next rows that changed, and the cursor that follows them. The first cursor is blank.

    `key` is positive, and tells the rows of one version apart.
    """
    latest, pending = _parse(cursor)
    resumed = [
        (version == each) & (key > last)
        for each, last in pending.items()
        if each not in mark.unfinished
    ]
    unread = query.where(or_(_newer(version, latest, mark), *resumed)).order_by(version, key)
    placed = unread.add_columns(version.label("at_version"), key.label("at_key"))
    rows = connection.execute(placed.limit(most)).all()

    is_full = len(rows) == most
    reached = rows[-1].at_version if is_full else max(latest, mark.latest)
    left = {each: 0 for each in mark.unfinished if latest < each <= reached}
    left |= {
        each: last for each, last in pending.items() if each > reached or each in mark.unfinished
    }
    if is_full:
        left[reached] = rows[-1].at_key
    return rows, _spell(max(latest, reached), left)


def _newer(version: ColumnElement[int], latest: int, mark: Mark) -> ColumnElement[bool]:
    newer = (version > latest) & (version <= mark.latest)
    return newer & version.not_in(mark.unfinished) if mark.unfinished else newer


def _parse(cursor: str) -> tuple[int, dict[int, int]]:
    """The latest version read, and for each lower one that is not read whole, its last key."""
    if not cursor:
        return START.latest, {}
    if not _CURSOR.fullmatch(cursor):
        raise Refused("This is no cursor that Tagrank gave out.")
    latest, *numbers = map(int, re.split(r"[_.]", cursor))
    return latest, dict(zip(numbers[::2], numbers[1::2], strict=True))


def _spell(latest: int, pending: Mapping[int, int]) -> str:
    return "_".join([str(latest), *(f"{each}.{pending[each]}" for each in sorted(pending))])
