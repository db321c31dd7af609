"""Each photo's ranked list, as the search index is told it."""

import json
import zlib
from collections.abc import Collection, Iterable, Mapping

from more_itertools import chunked
from sqlalchemy import Connection, select

from indexer.catalog import changes, facts, jobs, own_words
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.sql import select_among, upsert
from indexer.catalog.tables import photos, rankings
from tagger.ranking import RankedTag, Ranking

EMPTY = Ranking(tags=(), afsvm={}, refined=(), personal=())


def load(connection: Connection, ids: Iterable[int]) -> dict[int, Ranking]:
    rows = select_among(connection, select(rankings), rankings.c.photo_id, ids)
    return {row.photo_id: unpack(row.packed) for row in rows}


def store(
    connection: Connection, packed: Mapping[int, bytes], urgency: Urgency, *, inferred: bool = False
) -> None:
    """Keep the lists that changed, and owe them to the index. A list once inferred stays so."""
    restrained = own_words.restrain(connection, packed, lambda id: unpack(packed[id]))
    packed = {**packed, **{id: pack(ranking) for id, ranking in restrained.items()}}
    rows = select_among(connection, select(rankings), rankings.c.photo_id, packed)
    before = {row.photo_id: (row.packed, row.inferred) for row in rows}
    after = {
        id: (data, inferred or (id in before and before[id][1])) for id, data in packed.items()
    }
    changed = [id for id in after if after[id] != before.get(id)]
    stored = [{"photo_id": id, "packed": after[id][0], "inferred": after[id][1]} for id in changed]
    upsert(connection, rankings, stored)
    publish(connection, changed, urgency)


def publish(connection: Connection, ids: Collection[int], urgency: Urgency) -> None:
    """Note that these photos' search documents changed."""
    for some in chunked(ids, 5000):
        rows = connection.execute(
            photos.update()
            .where(photos.c.id.in_(some))
            .values(version=facts.tick(connection))
            .returning(photos.c.id, photos.c.owner, photos.c.batch_id, photos.c.item)
        ).all()
        jobs.owe(connection, Stage.INDEX, [Owed(*row[:3]) for row in rows], urgency)
        changes.note(connection, [row.item for row in rows if row.item])


def pack(ranking: Ranking) -> bytes:
    tags = [
        (key, round(float(confidence), 4), source, from_photo, float(f"{interest:.2g}"))
        for key, confidence, source, from_photo, interest in ranking.tags
    ]
    afsvm = {key: round(float(probability), 4) for key, probability in ranking.afsvm.items()}
    parts = [tags, afsvm, list(ranking.refined), list(ranking.personal)]
    return zlib.compress(json.dumps(parts, separators=(",", ":")).encode(), 1)


def unpack(packed: bytes) -> Ranking:
    tags, *stages = json.loads(zlib.decompress(packed))
    return Ranking([RankedTag(*tag) for tag in tags], *stages)
