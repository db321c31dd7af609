"""Finds the photos that are to be encoded again, and the batches that are to be ranked again."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, Text, cast, select

from indexer.catalog import facts, jobs
from indexer.catalog.conditions import LISTED
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.sql import Lookup
from indexer.catalog.tables import features, photos
from indexer.catalog.tables import jobs as queue

_encoded = select(photos.c.batch_id, photos.c.owner).join(features)
_batches_of_photos = Lookup(_encoded.where(photos.c.standing != "reference"), photos.c.id)
_batches_of_owners = Lookup(_encoded.where(LISTED).distinct(), photos.c.owner)
_owed = select(queue).filter_by(stage=Stage.ENCODE, subject=cast(photos.c.id, Text)).exists()
_regionless = select(*photos.c["id", "owner", "batch_id"]).join(features)
_without_regions = Lookup(_regionless.where(features.c.regions.is_(None), ~_owed), photos.c.id)


def owe_ranking(connection: Connection, ids: Iterable[int], urgency: Urgency) -> None:
    """Owe the batches of those of these photos that have features."""
    rows = _batches_of_photos(connection, ids)
    jobs.owe(connection, Stage.RANK, [Owed(id, owner, id) for id, owner in rows], urgency)


def owe_ranking_of(connection: Connection, owners: Iterable[str], urgency: Urgency) -> None:
    rows = _batches_of_owners(connection, owners)
    jobs.owe(connection, Stage.RANK, [Owed(id, owner, id) for id, owner in rows], urgency)


def owe_all_ranking(connection: Connection, urgency: Urgency) -> None:
    listed = _encoded.where(LISTED).distinct()
    newest_first = sorted(connection.execute(listed), reverse=True)
    jobs.owe(connection, Stage.RANK, [Owed(id, owner, id) for id, owner in newest_first], urgency)


def owe_all_encoding(connection: Connection, urgency: Urgency) -> None:
    rows = connection.execute(select(*photos.c["id", "owner", "batch_id"]))
    jobs.owe(connection, Stage.ENCODE, [Owed(*row) for row in rows], urgency)


def lacking_regions(connection: Connection, ids: Collection[int]) -> list[Owed]:
    """Those that missed an upgrade's encoding because their drive was away, unless it is owed."""
    if not facts.knows_words(connection):
        return []
    return [Owed(*row) for row in _without_regions(connection, ids)]
