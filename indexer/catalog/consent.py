"""Which photos their owners have shared."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from indexer.catalog import rankings
from indexer.catalog.jobs import Urgency
from indexer.catalog.tables import batches, photos


def share_batch(connection: Connection, batch_id: int, shared: bool) -> Sequence[int]:
    """Returns the photos that it concerned."""
    connection.execute(batches.update().filter_by(id=batch_id).values(shared=shared))
    ids = connection.scalars(select(photos.c.id).filter_by(batch_id=batch_id)).all()
    rankings.publish(connection, ids, Urgency.WAITED_FOR)
    return ids
