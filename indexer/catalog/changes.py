"""The change feed. An item stands in it once, at the place of its latest change."""

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from sqlalchemy import Connection, select

from indexer.catalog import facts, following
from indexer.catalog.following import Mark
from indexer.catalog.sql import AnyRow, select_among
from indexer.catalog.tables import changes, items, photos, rankings

State = Literal["waiting", "tagged", "failed", "deleted"]


class Change(NamedTuple):
    id: str
    version: int
    state: State
    # Why it failed, or what it is waiting for.
    cause: str | None
    # Tells this change from every other.
    stamp: str
    photo_id: int | None
    owner: str | None


_joined = (
    select(changes, *photos.c["owner", "standing"], *items.c["photo_id", "pending", "cause"])
    .add_columns(rankings.c.inferred)
    .outerjoin_from(changes, photos, photos.c.item == changes.c.item)
    .outerjoin(items, items.c.photo_id == photos.c.id)
    .outerjoin(rankings, rankings.c.photo_id == photos.c.id)
)


def record(connection: Connection, item: str, version: int) -> None:
    row = {"version": version, "changed": facts.tick(connection)}
    if not connection.execute(changes.update().filter_by(item=item).values(row)).rowcount:
        connection.execute(changes.insert().values(item=item, **row))


def note(connection: Connection, ids: Collection[str]) -> None:
    """These items' tags or states changed."""
    if ids:
        theirs = changes.update().where(changes.c.item.in_(ids))
        connection.execute(theirs.values(changed=facts.tick(connection)))


def load(connection: Connection, ids: Iterable[str]) -> dict[str, Change]:
    return {
        row.item: _change(row) for row in select_among(connection, _joined, changes.c.item, ids)
    }


def page(connection: Connection, mark: Mark, cursor: str, most: int) -> tuple[list[Change], str]:
    order = changes.c.changed, changes.c.id
    rows, cursor = following.page(connection, _joined, *order, cursor, mark, most)
    return list(map(_change, rows)), cursor


def _change(row: AnyRow) -> Change:
    state: State
    if row.standing in (None, "trashed"):
        state = "deleted"
    elif row.cause and not row.pending:
        state = "failed"
    else:
        state = "tagged" if row.inferred and not row.pending else "waiting"
    cause, stamp = None if state == "deleted" else row.cause, f"{row.id}-{row.changed}"
    return Change(row.item, row.version, state, cause, stamp, row.photo_id, row.owner)
