"""Which photos their owners have shared. docs/sharing.md states the rule.

Consent belongs to a photo, and only this module gives it. It notes the batch in which the photo lay
at the time, so that taking that batch back also reaches a photo that has moved on since.
"""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Connection

from indexer.catalog import rankings
from indexer.catalog.conditions import SHARED
from indexer.catalog.jobs import Urgency
from indexer.catalog.tables import photos


def share_batch(connection: Connection, batch_id: int, shared: bool) -> Sequence[int]:
    """Returns the photos that it concerned."""
    members = photos.c.batch_id == batch_id
    if shared:
        # Its owner does not see those in the trash, and so does not mean them.
        return _give(connection, members & (photos.c.standing == "listed"), Urgency.WAITED_FOR)
    return _end(connection, members | (photos.c.shared_in == batch_id), Urgency.WAITED_FOR)


def share_photos(
    connection: Connection, ids: Collection[int], shared: bool, urgency: Urgency
) -> Sequence[int]:
    return (_give if shared else _end)(connection, photos.c.id.in_(ids), urgency)


def withhold_all(connection: Connection, owner: str) -> Sequence[int]:
    return _end(connection, photos.c.owner == owner, Urgency.WAITED_FOR)


def _give(connection: Connection, which: ColumnElement[bool], urgency: Urgency) -> Sequence[int]:
    return _note(connection, which & (photos.c.standing != "reference"), photos.c.batch_id, urgency)


def _end(connection: Connection, which: ColumnElement[bool], urgency: Urgency) -> Sequence[int]:
    return _note(connection, which & SHARED, None, urgency)


def _note(
    connection: Connection,
    which: ColumnElement[bool],
    batch_id: ColumnElement[int] | None,
    urgency: Urgency,
) -> Sequence[int]:
    noted = photos.update().where(which).values(shared_in=batch_id).returning(photos.c.id)
    ids = connection.scalars(noted).all()
    rankings.publish(connection, ids, urgency)
    return ids
