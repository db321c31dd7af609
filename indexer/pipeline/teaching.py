"""The teach stage: carries a change in one tag to its owner's other photos, without training.

Only that tag moves, and only on the photos that the change can reach. Their batches are ranked
again afterwards, at leisure.
"""

from collections.abc import Sequence

import numpy as np

from indexer.catalog import (
    Connection,
    examples,
    jobs,
    lessons,
    photos,
    rankings,
    scheduling,
    spellings,
    statements,
)
from indexer.catalog.jobs import Claim, Urgency
from indexer.library import Library
from indexer.query.tree import And, Owner, any_twin
from indexer.search.interface import SearchRequest
from tagger.pipeline import MAX_HISTORY, Tagger
from tagger.ranking import RankedTag, Ranking
from tagger.words.vocabulary import twins

LESSONS_AT_ONCE = 8
# How many photos one lesson looks at. An import brings many lessons, and each looks at fewer.
_REACH = {Urgency.WAITED_FOR: 5000, Urgency.IMPORT: 500, Urgency.UPKEEP: 500}
_LATEST_EXAMPLES = 16
# A smaller change in confidence can wait for the next training.
_NOTICEABLE = 0.15


def run(library: Library, claim: Claim) -> None:
    """The claim holds lessons of one owner."""
    claimed = list(map(lessons.from_subject, claim.revisions))
    [owner] = {lesson.owner for lesson in claimed}
    keys = [lesson.key for lesson in claimed]
    tagger = library.models.tagger()
    moves = _moves(library, tagger, owner, keys, _REACH[claim.urgency]) if tagger else []

    with library.catalog.writing() as connection:
        current = {lessons.from_subject(subject).key for subject in jobs.finish(connection, claim)}
        moves = [(id, tag) for id, tag in moves if tag.key in current]
        # Read again, since other tags of these photos may have changed meanwhile.
        lists = rankings.load(connection, {id for id, _ in moves})
        for id, tag in moves:
            if id in lists:
                lists[id] = lists[id].moved(tag)
        rankings.store(connection, {id: rankings.pack(lists[id]) for id in lists}, claim.urgency)
        scheduling.owe_ranking(connection, lists, Urgency.UPKEEP)


def _moves(
    library: Library, tagger: Tagger, owner: str, keys: Sequence[str], reach: int
) -> list[tuple[int, RankedTag]]:
    """Each tag with its new confidence, for each photo where that changed noticeably."""
    encoder = library.models.encoder().name
    with library.catalog.reading() as connection:
        history = examples.histories(connection, encoder, [owner], MAX_HISTORY)[owner]
        names = spellings.of_any_owner(connection, [owner])
        reached = {key: _within(library, connection, owner, key, reach) for key in keys}
        within = examples.load(connection, encoder, set().union(*reached.values()), regions=True)
        stored = rankings.load(connection, [photo.id for photo in within])
    moves = []
    for key, ids in reached.items():
        # The tagged photos too, which correct the others of their batch.
        some = [photo for photo in within if photo.id in ids and photo.id in stored]
        for photo, tag in zip(some, tagger.retag(key, some, history, names), strict=True):
            undecided = (photo.typed | photo.removed).isdisjoint(twins(key))
            if undecided and _noticeable(stored[photo.id], tag):
                moves.append((photo.id, tag))
    return moves


def _within(library: Library, connection: Connection, owner: str, key: str, most: int) -> set[int]:
    """All the owner's photos, or else those like the latest examples, and those with the tag."""
    if len(ids := photos.listed_ids_of(connection, owner, most + 1)) <= most:
        return ids
    request = SearchRequest(And((any_twin(key), Owner(owner))), viewer=owner, limit=most // 2)
    ids = {hit.id for hit in library.engine.search(request).hits}
    taught = statements.latest_photos(connection, owner, key, _LATEST_EXAMPLES)
    if found := examples.load(connection, library.models.encoder().name, taught):
        vectors = np.stack([photo.features for photo in found])
        ids.update(library.neighbours.owned_by(owner, vectors, most // 2))
    return photos.listed_ids_among(connection, owner, ids)


def _noticeable(ranking: Ranking, tag: RankedTag) -> bool:
    before = ranking.find(tag.key) or tag._replace(confidence=0.0)
    crossed = before.confident != tag.confident
    return crossed or abs(tag.confidence - before.confidence) > _NOTICEABLE
