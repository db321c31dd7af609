"""Moves photos into the trash, out of it, and out of the catalog."""

from collections.abc import Collection
from typing import Literal

from sqlalchemy import Connection

from indexer.catalog import failures, models, rankings, reconciling, scheduling
from indexer.catalog.jobs import Stage, Urgency
from indexer.catalog.tables import jobs, photos


def change(
    connection: Connection,
    ids: Collection[int],
    to: Literal["listed", "trashed", "missing"],
    urgency: Urgency,
) -> None:
    connection.execute(photos.update().where(photos.c.id.in_(ids)).values(standing=to))
    if to == "listed":
        failures.hide_unread(connection, ids)
    reconciling.reconcile(connection, ids, urgency)
    scheduling.owe_ranking(connection, ids, urgency)
    rankings.publish(connection, ids, urgency)
    models.owe_training_if_due(connection, urgency)


def erase(connection: Connection, ids: Collection[int], urgency: Urgency) -> None:
    change(connection, ids, "trashed", urgency)
    connection.execute(photos.delete().where(photos.c.id.in_(ids)))
    encoding = jobs.delete().where(jobs.c.stage == Stage.ENCODE)
    connection.execute(encoding.where(jobs.c.subject.in_([str(id) for id in ids])))
