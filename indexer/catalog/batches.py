"""Batches: one owner's photos from one period, or else from one folder or upload."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from indexer.catalog.sql import as_dict, select_among
from indexer.catalog.tables import batches, photos

# Refinement is cubic in the size of a batch, and a correction ranks its whole batch again.
MAX_BATCH = 200

# Built once, since building a statement costs more than running it.
_size = select(func.count()).where(photos.c.batch_id == batches.c.id).scalar_subquery()
_newest = (
    select(batches.c.id, _size.label("size"))
    .where(*(batches.c[name] == bindparam(name) for name in ("owner", "origin")))
    .order_by(batches.c.id.desc())
    .limit(1)
)
_create = batches.insert().returning(batches.c.id)


class Origin(NamedTuple):
    key: str
    title: str
    start: datetime | None = None  # of a period


def period(taken: datetime, hours: int) -> Origin:
    start = taken - (taken - datetime.min) % timedelta(hours=hours)
    title = start.isoformat(" ", "minutes") if hours % 24 else start.date().isoformat()
    return Origin(f"period:{start.isoformat()}", title, start)


def place(connection: Connection, owner: str, origin: Origin) -> int:
    """The batch for a new photo."""
    same = {"owner": owner, "origin": origin.key}
    found = connection.execute(_newest, same).first()
    if found and found.size < MAX_BATCH:
        return found.id
    own = {"title": origin.title, "date": origin.start or datetime.now()}
    return connection.execute(_create, same | own).scalar_one()


def origin_key(connection: Connection, id: int) -> str:
    return connection.execute(select(batches.c.origin).filter_by(id=id)).scalar_one()


def owners_of(connection: Connection, ids: Iterable[int]) -> dict[int, str]:
    return as_dict(select_among(connection, select(*batches.c["id", "owner"]), batches.c.id, ids))
