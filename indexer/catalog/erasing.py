"""Removes photos, and owners, from the catalog without a trace."""

import time
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, func, select

from indexer.catalog import discards, facts, items, standing, tables
from indexer.catalog.conditions import is_upload
from indexer.catalog.jobs import Stage, Urgency
from indexer.catalog.tables import erasures, jobs, photos, sources, users
from indexer.names import name_key

# Forgetting trains and ranks the whole library again, so a large one does it less often.
_SECONDS_A_PHOTO, _LONGEST_WAIT = 0.1, 24 * 3600


def erase_photos(connection: Connection, ids: Collection[int], urgency: Urgency) -> None:
    rows = connection.execute(select(photos).where(photos.c.id.in_(ids))).all()
    uploaded = select(sources.c.path).where(sources.c.photo_id.in_(ids), is_upload(sources.c.path))
    discards.note(connection, set(connection.scalars(uploaded)), {row.digest for row in rows})
    standing.erase(connection, ids, urgency)
    items.drop_empty_batches(connection, {row.batch_id for row in rows})
    connection.execute(erasures.insert().values(at=time.time(), forgotten=False))


def photos_of(connection: Connection, owner: str, most: int) -> Sequence[int]:
    return connection.scalars(select(photos.c.id).filter_by(owner=owner).limit(most)).all()


def erase_name(connection: Connection, owner: str) -> None:
    """For an owner without photos. An administrator keeps their account."""
    # Our own index has yet to hear of the photos.
    owed = jobs.update().filter_by(stage=Stage.INDEX, owner=owner)
    connection.execute(owed.values(owner=None, holder=None, not_before=0))
    for table in reversed(tables.metadata.sorted_tables):
        # Their sources went with their photos, and no index finds them by owner.
        if "owner" in table.c and table is not sources:
            connection.execute(table.delete().filter_by(owner=owner))
    theirs = select(tables.edits.c.id).filter_by(editor=owner)
    connection.execute(tables.backlog.delete().where(tables.backlog.c.edit_id.in_(theirs)))
    connection.execute(tables.edits.delete().filter_by(editor=owner))
    connection.execute(users.delete().filter_by(name=owner, admin=False))
    if not connection.scalar(select(users.c.name).filter_by(name=owner)):
        connection.execute(tables.owners.delete().filter_by(key=name_key(owner)))


def is_forgetting_due(connection: Connection) -> bool:
    if connection.scalar(select(erasures.c.id).filter_by(forgotten=False).limit(1)) is None:
        return False
    last = connection.scalar(select(func.max(erasures.c.at)).filter_by(forgotten=True)) or 0
    wait = min((facts.get(connection, "photos") or 0) * _SECONDS_A_PHOTO, _LONGEST_WAIT)
    return abs(time.time() - last) >= wait


def note_forgetting(connection: Connection) -> None:
    connection.execute(erasures.delete())
    connection.execute(erasures.insert().values(at=time.time(), forgotten=True))
