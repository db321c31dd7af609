"""Batches: one owner's photos from one period, or else from one folder or upload."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from indexer.catalog.tables import batches, photos

# Refinement is cubic in the size of a batch, and a correction ranks its whole batch again.
MAX_BATCH = 200


class Origin(NamedTuple):
    key: str
    title: str


def period(taken: datetime, hours: int) -> Origin:
    start = taken - (taken - datetime.min) % timedelta(hours=hours)
    title = start.isoformat(" ", "minutes") if hours % 24 else start.date().isoformat()
    return Origin(f"period:{start.isoformat()}", title)


def place(connection: Connection, owner: str, origin: Origin, *, shared: bool) -> int:
    """The batch for a new photo. A private photo never joins a batch that was shared."""
    size = select(func.count()).where(photos.c.batch_id == batches.c.id).scalar_subquery()
    same = {"owner": owner, "origin": origin.key, "shared": shared}
    newest = select(batches.c.id, size).filter_by(**same).order_by(batches.c.id.desc()).limit(1)
    found = connection.execute(newest).first()
    if found and found[1] < MAX_BATCH:
        return found[0]
    created = batches.insert().returning(batches.c.id)
    return connection.execute(created, {**same, "title": origin.title}).scalar_one()
