"""The jobs that carry a change in one tag to its owner's other photos."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from indexer.catalog import classifiers, facts, jobs, scheduling, words
from indexer.catalog.conditions import LISTED
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.sql import Lookup
from indexer.catalog.statements import Change
from indexer.catalog.tables import jobs as queue
from indexer.catalog.tables import owners, photos, rankings
from indexer.names import name_key
from tagger.words.vocabulary import built_in_keys

_NEWS = 0.2
_PROBED = 200
_FEW_PHOTOS = 50
# So many lessons are a backlog. Each takes as long as ranking so many photos, or longer.
_BACKLOG, _PHOTOS_A_LESSON = 100, 25

_listed = select(photos.c.id).where(photos.c.owner == owners.c.name, LISTED).correlate(owners)
# Judged by some of their photos, since a first import has none ranked, however large.
_inferred = select(rankings).where(
    rankings.c.photo_id.in_(_listed.limit(_PROBED)), rankings.c.inferred
)
_ranked = Lookup(select(owners.c.name).where(_inferred.exists()), owners.c.key)
_one_more = _listed.offset(_FEW_PHOTOS).limit(1).scalar_subquery()
_small = Lookup(select(owners.c.name).where(_one_more.is_(None)), owners.c.key)


class Lesson(NamedTuple):
    owner: str
    key: str


def from_subject(subject: str) -> Lesson:
    return Lesson(*json.loads(subject))


def owe_for(
    connection: Connection, changes: Sequence[Change], urgency: Urgency, ranked: Set[str]
) -> None:
    """Only for owners whose photos have been ranked already. Those in `ranked` are known to."""
    if facts.get(connection, "model") is None:
        return
    if urgency is not Urgency.WAITED_FOR and facts.knows_words(connection):
        # One more "dog" in a file tells the text match nothing new.
        changes = [each for each in changes if not _is_plain_example(each)]
    ranked = ranked | _among(connection, _ranked, {each.owner for each in changes} - ranked)
    counts = Counter(Lesson(each.owner, each.key) for each in changes if each.owner in ranked)
    owed = list(counts)
    if urgency is not Urgency.WAITED_FOR:
        # An import brings many tags. One that is well known already can wait for training.
        uses = words.uses(connection, counts)
        news = [each for each in owed if counts[each] > _NEWS * uses.get(each, 0)]
        # Ranking takes many owners in one step, and a lesson only one.
        small = _among(connection, _small, {each.owner for each in news})
        scheduling.owe_ranking_of(connection, small, urgency)
        owed = [each for each in news if each.owner not in small]
    owe(connection, owed, urgency)


def are_too_many(connection: Connection, owner: str) -> bool:
    """Whether ranking all the owner's photos is quicker than the lessons that wait."""
    waiting = select(func.count()).select_from(queue).filter_by(stage=Stage.TEACH, owner=owner)
    if (count := connection.execute(waiting).scalar_one()) < _BACKLOG:
        return False
    theirs = select(photos.c.id).where(photos.c.owner == owner, LISTED)
    return connection.scalar(theirs.offset(count * _PHOTOS_A_LESSON).limit(1)) is None


def replace_by_ranking(connection: Connection, owner: str) -> list[str]:
    """Returns the lessons' keys. It is as urgent as an import, so it holds up nobody's uploads."""
    scheduling.owe_ranking_of(connection, [owner], Urgency.IMPORT)
    return _take(connection, owner)


def hand_over(connection: Connection, former: str, heir: str) -> None:
    owe(connection, [Lesson(heir, key) for key in _take(connection, former)], Urgency.IMPORT)
    learned = classifiers.as_words(connection, heir, classifiers.forget_owner(connection, former))
    classifiers.owe(connection, learned.values(), Urgency.UPKEEP)


def drop_unawaited(connection: Connection, up_to_version: int) -> None:
    unawaited = (queue.c.stage == Stage.TEACH) & (queue.c.urgency > Urgency.WAITED_FOR)
    connection.execute(queue.delete().where(unawaited, queue.c.position <= up_to_version))


def owe(connection: Connection, lessons: Iterable[Lesson], urgency: Urgency) -> None:
    owed = [Owed(json.dumps(lesson), lesson.owner) for lesson in lessons]
    jobs.owe(connection, Stage.TEACH, owed, urgency)


def _take(connection: Connection, owner: str) -> list[str]:
    taken = queue.delete().filter_by(stage=Stage.TEACH, owner=owner).returning(queue.c.subject)
    return [from_subject(each).key for each in connection.scalars(taken)]


def _is_plain_example(change: Change) -> bool:
    is_new = change.before is None and change.after is not None and change.after.present
    return is_new and change.key in built_in_keys()


def _among(connection: Connection, those: Lookup, names: Set[str]) -> set[str]:
    return {name for (name,) in those(connection, map(name_key, names))}
