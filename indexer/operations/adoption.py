"""Hands the photos of a library without accounts to its first user."""

import json
from collections.abc import Sequence

from sqlalchemy import Connection, select

from indexer.catalog import facts, jobs, rankings, tables
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.tables import photos

_OWNED = [table for table in tables.metadata.tables.values() if "owner" in table.c]


def adopt_unowned(connection: Connection, name: str) -> Sequence[int]:
    """The ids of the photos that `name` took over.

    It happens once, so a removed user's photos never pass to the next one. Nor does it happen if
    `name` has photos already: two owners' words and batches are not merged.
    """
    former, too_late = facts.get(connection, "default_owner"), facts.get(connection, "had_users")
    facts.put(connection, "had_users", True)
    if too_late or connection.scalar(select(photos.c.id).filter_by(owner=name).limit(1)):
        return []
    queue = tables.jobs
    lessons = queue.delete().filter_by(stage=Stage.TEACH, owner=former)
    keys = [json.loads(each)[1] for each in connection.scalars(lessons.returning(queue.c.subject))]
    for table in _OWNED:
        connection.execute(table.update().filter_by(owner=former).values(owner=name))
    owed = [Owed(json.dumps([name, key]), name) for key in keys]
    jobs.owe(connection, Stage.TEACH, owed, Urgency.IMPORT)
    facts.put(connection, "default_owner", name)
    listed = select(photos.c.id).filter_by(owner=name, standing="listed")
    ids = connection.scalars(listed.order_by(photos.c.id.desc())).all()
    rankings.publish(connection, ids, Urgency.IMPORT)
    return ids
