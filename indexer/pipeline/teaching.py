"""The teach stage: carries a change in one tag to its owner's other photos, without training.

Only that tag moves, and only on the photos that the change can reach. Their batches are ranked
again afterwards, at leisure.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from indexer.catalog import (
    Connection,
    classifiers,
    examples,
    jobs,
    lessons,
    photos,
    rankings,
    scheduling,
    spellings,
    statements,
)
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Claim, Urgency
from indexer.catalog.lessons import Lesson
from indexer.catalog.neighbours import Neighbours
from indexer.pipeline import learning
from indexer.query.tree import And, Owner, any_twin
from indexer.search.interface import SearchEngine, SearchRequest
from tagger.pipeline import Tagger
from tagger.ranking import RankedTag, Ranking
from tagger.visual.recognition import MIN_EXAMPLES
from tagger.words.restraint import may_infer
from tagger.words.vocabulary import twins

LESSONS_AT_ONCE = 8
# How many photos a lesson looks at. A correction looks at the nearest first, and at more of them
# afterwards: at once if it moved this share of the first, and otherwise at leisure.
_NEAR, _FAR, _SPREADING = 600, 5000, 0.25
_REACH = {Urgency.WAITED_FOR: _NEAR, Urgency.IMPORT: _NEAR, Urgency.UPKEEP: _FAR}
_LATEST_EXAMPLES = 16
# A smaller change in confidence can wait for the next training.
_NOTICEABLE = 0.15


@dataclass(frozen=True)
class _Reach:
    """Finds the photos that a lesson looks at, `most` of them at most."""

    engine: SearchEngine
    neighbours: Neighbours
    encoder: str
    most: int

    def of(self, connection: Connection, owner: str, key: str) -> set[int]:
        """All the owner's, or else those like the latest examples, and those with the tag."""
        if len(ids := photos.listed_ids_of(connection, owner, self.most + 1)) <= self.most:
            return ids
        half = self.most // 2
        request = SearchRequest(And((any_twin(key), Owner(owner))), viewer=owner, limit=half)
        ids = {hit.id for hit in self.engine.search(request).hits}
        taught = statements.latest_photos(connection, owner, key, _LATEST_EXAMPLES)
        if found := examples.load(connection, self.encoder, taught):
            vectors = np.stack([photo.features for photo in found])
            ids.update(self.neighbours.owned_by(owner, vectors, half))
        return photos.listed_ids_among(connection, owner, ids)


def run(
    claim: Claim,
    catalog: Catalog,
    encoder: str,
    tagger: Tagger,
    engine: SearchEngine,
    neighbours: Neighbours,
) -> None:
    """The claim holds lessons of one owner."""
    claimed = list(map(lessons.from_subject, claim.revisions))
    [owner] = {lesson.owner for lesson in claimed}
    with catalog.reading() as connection:
        is_behind = lessons.are_too_many(connection, owner)
    if is_behind:
        with catalog.storing(claim.owners) as connection:
            replaced = lessons.replace_by_ranking(connection, owner)
            _owe_learning(connection, tagger, owner, set(filter(may_infer, replaced)))
        return
    if not (keys := [lesson.key for lesson in claimed if may_infer(lesson.key)]):
        with catalog.bookkeeping() as connection:
            jobs.finish(connection, claim)
        return
    awaited, most = claim.urgency is Urgency.WAITED_FOR, _REACH[claim.urgency]
    reach = _Reach(engine, neighbours, encoder, most)
    moves = _moves(catalog, tagger, owner, keys, reach)
    with catalog.reading() as connection:
        has_more = awaited and len(photos.listed_ids_of(connection, owner, most + 1)) > most
    if has_more and len(moves) > _SPREADING * most:
        moves, has_more = _moves(catalog, tagger, owner, keys, replace(reach, most=_FAR)), False

    with catalog.storing(claim.owners) as connection:
        done = map(lessons.from_subject, jobs.finish(connection, claim))
        current = {lesson.key for lesson in done}.intersection(keys)
        moves = [(id, tag) for id, tag in moves if tag.key in current]
        # Read again, since other tags of these photos may have changed meanwhile.
        lists = rankings.load(connection, {id for id, _ in moves})
        for id, tag in moves:
            if id in lists:
                lists[id] = lists[id].moved(tag)
        rankings.store(connection, {id: rankings.pack(lists[id]) for id in lists}, claim.urgency)
        scheduling.owe_ranking(connection, lists, Urgency.UPKEEP)
        if has_more:
            lessons.owe(connection, [Lesson(owner, key) for key in current], Urgency.UPKEEP)
        _owe_learning(connection, tagger, owner, current)


def _owe_learning(connection: Connection, tagger: Tagger, owner: str, keys: Set[str]) -> None:
    words = classifiers.as_words(connection, owner, keys).values()
    rare = [word for word in words if not tagger.has_classifier(word)]
    enough = [word for word in rare if classifiers.count(connection, word) >= MIN_EXAMPLES]
    classifiers.owe(connection, enough, Urgency.UPKEEP)
    classifiers.delete(connection, [word for word in rare if word not in enough and word.owner])


def _moves(
    catalog: Catalog, tagger: Tagger, owner: str, keys: Sequence[str], reach: _Reach
) -> list[tuple[int, RankedTag]]:
    """Each tag with its new confidence, for each photo where that changed noticeably."""
    encoder = reach.encoder
    with catalog.reading() as connection:
        history = examples.history_of_tags(connection, encoder, owner, keys, reach.most)
        names = spellings.known_to(connection, owner, {*keys, *(twins(key)[0] for key in keys)})
        reached = {key: reach.of(connection, owner, key) for key in keys}
        within = examples.load(connection, encoder, set().union(*reached.values()), regions=True)
        stored = rankings.load(connection, [photo.id for photo in within])
        words, batches = classifiers.as_words(connection, owner, keys), {p.batch for p in within}
        rare = {key: learning.load(connection, encoder, {words[key]: batches}) for key in keys}
    history = list({p.id: p for p in (*history, *within) if p.typed or p.removed}.values())
    moves = []
    for key, ids in reached.items():
        # The tagged photos too, which correct the others of their batch.
        some = [photo for photo in within if photo.id in ids and photo.id in stored]
        tags = tagger.retag(key, some, history, names, rare[key])
        for photo, tag in zip(some, tags, strict=True):
            undecided = (photo.typed | photo.removed).isdisjoint(twins(key))
            if undecided and _noticeable(stored[photo.id], tag):
                moves.append((photo.id, tag))
    return moves


def _noticeable(ranking: Ranking, tag: RankedTag) -> bool:
    before = ranking.find(tag.key) or tag._replace(confidence=0.0)
    crossed = before.confident != tag.confident
    return crossed or abs(tag.confidence - before.confidence) > _NOTICEABLE
