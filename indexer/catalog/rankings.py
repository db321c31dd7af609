"""Each photo's ranked list, as the search index is told it."""

import json
import zlib
from collections.abc import Collection, Iterable, Mapping

from more_itertools import chunked
from sqlalchemy import Connection, bindparam, select

from indexer.catalog import changes, facts, jobs, own_words
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.sql import Lookup, upsert
from indexer.catalog.tables import photos, rankings
from tagger.ranking import RankedTag, Ranking

EMPTY = Ranking(tags=(), afsvm={}, refined=(), personal=())

_of_photos = Lookup(select(rankings), rankings.c.photo_id)
_stamp = (
    photos.update()
    .where(photos.c.id.in_(bindparam("ids")))
    .values(version=bindparam("now"))
    .returning(photos.c.id, photos.c.owner, photos.c.batch_id, photos.c.item)
)


def load(connection: Connection, ids: Iterable[int]) -> dict[int, Ranking]:
    return {row.photo_id: unpack(row.packed) for row in _of_photos(connection, ids)}


def inferred_among(connection: Connection, ids: Iterable[int]) -> set[int]:
    """The photos whose list holds more than what their owner typed."""
    return {row.photo_id for row in _of_photos(connection, ids) if row.inferred}


def store(
    connection: Connection, packed: Mapping[int, bytes], urgency: Urgency, *, inferred: bool = False
) -> list[int]:
    """Keep and publish the lists that changed, and say which. A list once inferred stays so."""
    restrained = own_words.restrain(connection, packed, lambda id: unpack(packed[id]))
    packed = {**packed, **{id: pack(ranking) for id, ranking in restrained.items()}}
    before = {row.photo_id: (row.packed, row.inferred) for row in _of_photos(connection, packed)}
    after = {
        id: (data, inferred or (id in before and before[id][1])) for id, data in packed.items()
    }
    changed = [id for id in after if after[id] != before.get(id)]
    stored = [{"photo_id": id, "packed": after[id][0], "inferred": after[id][1]} for id in changed]
    upsert(connection, rankings, stored)
    publish(connection, changed, urgency)
    return changed


def publish(connection: Connection, ids: Collection[int], urgency: Urgency) -> None:
    """Note that these photos' search documents changed."""
    for some in chunked(ids, 5000):
        rows = connection.execute(_stamp, {"ids": some, "now": facts.tick(connection)}).all()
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
