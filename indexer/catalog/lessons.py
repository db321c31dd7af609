"""The jobs that carry a change in one tag to its owner's other photos."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from indexer.catalog import classifiers, facts, jobs, words
from indexer.catalog.conditions import owned_by
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.statements import Change
from indexer.catalog.tables import jobs as queue
from indexer.catalog.tables import photos, rankings

_NEWS = 0.2
_PROBED = 200


class Lesson(NamedTuple):
    owner: str
    key: str


def from_subject(subject: str) -> Lesson:
    return Lesson(*json.loads(subject))


def owe_for(connection: Connection, changes: Sequence[Change], urgency: Urgency) -> None:
    """Only for owners whose photos have been ranked already."""
    if facts.get(connection, "model") is None:
        return
    owners = {owner for owner in {each.owner for each in changes} if _is_ranked(connection, owner)}
    counts = Counter(Lesson(each.owner, each.key) for each in changes if each.owner in owners)
    if urgency is not Urgency.WAITED_FOR:
        # An import brings many tags. One that is well known already can wait for training.
        uses = words.uses(connection, counts)
        counts = Counter({tag: n for tag, n in counts.items() if n > _NEWS * uses.get(tag, 0)})
    owe(connection, counts, urgency)


def hand_over(connection: Connection, former: str, heir: str) -> None:
    taken = queue.delete().filter_by(stage=Stage.TEACH, owner=former).returning(queue.c.subject)
    theirs = [from_subject(each)._replace(owner=heir) for each in connection.scalars(taken)]
    owe(connection, theirs, Urgency.IMPORT)
    learned = classifiers.as_words(connection, heir, classifiers.forget_owner(connection, former))
    classifiers.owe(connection, learned.values(), Urgency.UPKEEP)


def drop_unawaited(connection: Connection, up_to_version: int) -> None:
    unawaited = (queue.c.stage == Stage.TEACH) & (queue.c.urgency > Urgency.WAITED_FOR)
    connection.execute(queue.delete().where(unawaited, queue.c.position <= up_to_version))


def is_under_way(connection: Connection, viewer: str | None, key: str) -> bool:
    """Whether the viewer's corrections of this tag have yet to reach the search index."""
    theirs = select(queue.c.stage, queue.c.subject).where(owned_by(viewer, queue.c.owner))
    urgent = theirs.where(queue.c.urgency == Urgency.WAITED_FOR, ~jobs.set_aside())
    owed = connection.execute(urgent.where(queue.c.stage.in_([Stage.TEACH, Stage.INDEX]))).all()
    return any(stage == Stage.INDEX or from_subject(subject).key == key for stage, subject in owed)


def owe(connection: Connection, lessons: Iterable[Lesson], urgency: Urgency) -> None:
    owed = [Owed(json.dumps(lesson), lesson.owner) for lesson in lessons]
    jobs.owe(connection, Stage.TEACH, owed, urgency)


def _is_ranked(connection: Connection, owner: str) -> bool:
    """Judged by some of their photos, since a first import has none ranked, however large."""
    some = select(photos.c.id).filter_by(owner=owner, standing="listed").limit(_PROBED)
    ranked = select(rankings.c.photo_id).where(rankings.c.photo_id.in_(some), rankings.c.inferred)
    return connection.scalar(ranked.limit(1)) is not None
