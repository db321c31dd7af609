"""The teach stage: carries a change in one tag to its owner's other photos, without training.

Only that tag moves, and only on the photos that the change can reach. Their batches are ranked
again afterwards, at leisure.
"""

import json

import numpy as np
from sqlalchemy import Connection, select

from indexer.catalog import examples, jobs, rankings, statements, tables, words
from indexer.catalog.jobs import Claim, Urgency
from indexer.catalog.tables import batches, photos
from indexer.library import Library
from indexer.query.tree import And, Owner, Tag
from indexer.search.interface import SearchRequest
from tagger.pipeline import MAX_HISTORY, Tagger
from tagger.ranking import CONFIDENT, RankedTag, Ranking

# How many photos one lesson looks at. An import brings many lessons, and each looks at fewer.
_REACH = {Urgency.WAITED_FOR: 5000, Urgency.IMPORT: 500, Urgency.UPKEEP: 500}
_LATEST_EXAMPLES = 16
# A smaller change in confidence can wait for the next training.
_NOTICEABLE = 0.15


def run(library: Library, claim: Claim) -> None:
    [subject] = claim.revisions
    owner, key = json.loads(subject)
    tagger = library.models.tagger()
    moves = _moves(library, tagger, owner, key, _REACH[claim.urgency]) if tagger else {}

    with library.catalog.writing() as connection:
        if jobs.finish(connection, claim) and moves:
            # Read again, since other tags of these photos may have changed meanwhile.
            packed = {
                id: rankings.pack(rankings.moved(ranking, RankedTag(key, moves[id], "visual")))
                for id, ranking in rankings.load(connection, moves).items()
            }
            rankings.store(connection, packed, claim.urgency)
            statements.owe_ranking(connection, moves, Urgency.UPKEEP)


def _moves(library: Library, tagger: Tagger, owner: str, key: str, reach: int) -> dict[int, float]:
    """The tag's new confidence on each photo where it changed noticeably."""
    encoder = library.models.encoder().name
    with library.catalog.reading() as connection:
        history = examples.histories(connection, encoder, [owner], MAX_HISTORY)[owner]
        names = words.any_spellings(connection, [owner])
        within = examples.load(connection, encoder, _within(library, connection, owner, key, reach))
        undecided = [photo for photo in within if key not in photo.typed | photo.removed]
        if not undecided:
            return {}
        stored = rankings.load(connection, [photo.id for photo in undecided])
    confidences = tagger.confidences(key, undecided, history, names).tolist()
    return {
        photo.id: confidence
        for photo, confidence in zip(undecided, confidences, strict=True)
        if photo.id in stored and _noticeable(stored[photo.id], key, confidence)
    }


def _within(library: Library, connection: Connection, owner: str, key: str, most: int) -> set[int]:
    """All the owner's photos, or else those like the latest examples, and those with the tag."""
    own = select(photos.c.id).where(photos.c.owner == owner, photos.c.standing == "listed")
    if len(ids := set(connection.scalars(own.limit(most + 1)))) <= most:
        return ids
    request = SearchRequest(And((Tag(key), Owner(owner))), viewer=owner, limit=most // 2)
    ids = {hit.id for hit in library.engine.search(request).hits}
    said = tables.statements
    latest = select(said.c.photo_id).filter_by(owner=owner, key=key).order_by(said.c.version.desc())
    taught = connection.scalars(latest.limit(_LATEST_EXAMPLES)).all()
    own_batches = set(connection.scalars(select(batches.c.id).filter_by(owner=owner)))
    if found := examples.load(connection, library.models.encoder().name, taught):
        vectors = np.stack([photo.features for photo in found])
        ids.update(library.neighbours.nearest(vectors, most // 2, own_batches))
    return set(connection.scalars(own.where(photos.c.id.in_(ids))))


def _noticeable(ranking: Ranking, key: str, confidence: float) -> bool:
    absent = RankedTag(key, 0.0, "visual")
    before = next((tag for tag in ranking.tags if tag.key == key), absent)
    crossed = before.confident != (confidence >= CONFIDENT)
    return crossed or abs(confidence - before.confidence) > _NOTICEABLE
