"""Photos that missed an upgrade's encoding, because their drive was away."""

from collections.abc import Collection

from sqlalchemy import Connection, Text, cast, select

from indexer.catalog import facts
from indexer.catalog.jobs import Owed, Stage
from indexer.catalog.sql import select_among
from indexer.catalog.tables import features, jobs, photos


def lacking_regions(connection: Connection, ids: Collection[int]) -> list[Owed]:
    """Those of these photos whose encoding is neither up to date nor owed."""
    encoder = facts.get(connection, "encoder")
    if not encoder or encoder["spec"] == "classic":
        return []
    owed = select(jobs).filter_by(stage=Stage.ENCODE, subject=cast(photos.c.id, Text)).exists()
    query = select(*photos.c["id", "owner", "batch_id"]).join(features)
    query = query.where(features.c.regions.is_(None), ~owed)
    return [Owed(*row) for row in select_among(connection, query, photos.c.id, ids)]
