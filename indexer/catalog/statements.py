"""What people said about each photo: its files' keywords, overridden by their corrections."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from indexer.catalog import facts, jobs, models, rankings, tables, words
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.sql import AnyRow, select_among, upsert
from indexer.catalog.tables import corrections, photos, sources, statements
from indexer.reading.records import Keyword
from tagger.words.normal_forms import normal_form

_NEWS = 0.2
_PROBED = 200


class Statement(NamedTuple):
    name: str
    present: bool


Said = dict[str, Statement]


def load(connection: Connection, ids: Iterable[int]) -> defaultdict[int, Said]:
    said: defaultdict[int, Said] = defaultdict(dict)
    query = select(*statements.c["photo_id", "key", "name", "present"])
    for id, key, name, present in select_among(connection, query, statements.c.photo_id, ids):
        said[id][key] = Statement(name, present)
    return said


def typed_keys(said: Said) -> list[str]:
    return [key for key, statement in said.items() if statement.present]


def removed_keys(said: Said) -> frozenset[str]:
    return frozenset(key for key, statement in said.items() if not statement.present)


def load_keywords(connection: Connection, ids: Iterable[int]) -> defaultdict[int, list[Keyword]]:
    found: defaultdict[int, list[Keyword]] = defaultdict(list)
    # A manifest's spelling comes first, and so wins.
    query = select(sources.c.photo_id, sources.c.keywords)
    query = query.order_by(sources.c.manifest.is_(None), sources.c.location)
    for id, keywords in select_among(connection, query, sources.c.photo_id, ids):
        found[id] += [Keyword(name, tuple(parents)) for name, *parents in keywords]
    return found


def load_corrections(connection: Connection, ids: Iterable[int]) -> defaultdict[int, list[AnyRow]]:
    found: defaultdict[int, list[AnyRow]] = defaultdict(list)
    query = select(corrections).order_by(corrections.c.key)
    for row in select_among(connection, query, corrections.c.photo_id, ids):
        found[row.photo_id].append(row)
    return found


def combine(connection: Connection, ids: Collection[int]) -> dict[int, Said]:
    """Worked out afresh, so also for photos in the trash, which have no statements stored."""
    keywords, verdicts = load_keywords(connection, ids), load_corrections(connection, ids)
    return {id: _combine(keywords[id], verdicts[id]) for id in ids}


def settle(connection: Connection, ids: Collection[int], urgency: Urgency) -> None:
    """Bring everything in line after these photos' sources, corrections or standing changed."""
    rows = list(select_among(connection, select(photos), photos.c.id, ids))
    # A photo in the trash teaches nothing. What was said of it returns when it does.
    said = combine(connection, [row.id for row in rows if row.standing != "trashed"])
    after = {row.id: said.get(row.id, {}) for row in rows}
    before = load(connection, ids)
    changes = [
        words.Change(row.id, row.owner, key, before[row.id].get(key), after[row.id].get(key))
        for row in rows
        for key in {**after[row.id], **before[row.id]}
        if before[row.id].get(key) != after[row.id].get(key)
    ]
    if not changes:
        return
    changed = {change.photo_id: after[change.photo_id] for change in changes}
    _store(connection, changes, changed)
    words.count(connection, changes)

    listed = {row.id: row for row in rows if row.id in changed and row.standing != "reference"}
    _show_at_once(connection, {id: changed[id] for id in listed}, urgency)
    _owe_learning(connection, [change for change in changes if change.photo_id in listed], urgency)
    owe_ranking(connection, listed, urgency)
    facts.increase(connection, "statements", len(changes))
    models.owe_training_if_due(connection, urgency)


def owe_ranking(connection: Connection, ids: Iterable[int], urgency: Urgency) -> None:
    """Owe the batches of those of these photos that have features."""
    query = select(photos.c.batch_id, photos.c.owner).join(tables.features)
    rows = select_among(connection, query.where(photos.c.standing != "reference"), photos.c.id, ids)
    jobs.owe(connection, Stage.RANK, [Owed(id, owner, id) for id, owner in rows], urgency)


def _combine(keywords: Sequence[Keyword], verdicts: Sequence[AnyRow]) -> Said:
    hidden = {row.key for row in verdicts if row.verdict != "added"}
    wrong = {row.key for row in verdicts if row.verdict in ("removed", "outdated")}
    kept = [keyword for keyword in keywords if normal_form(keyword.name) not in wrong]
    # A parent finds its children, also under a new name.
    names = [keyword.name for keyword in kept] + [name for each in kept for name in each.parents]
    said: Said = {}
    for name in names:
        if (key := normal_form(name)) and key not in hidden:
            said.setdefault(key, Statement(name, True))
    for row in verdicts:
        if row.verdict != "dropped":
            said[row.key] = Statement(row.name, row.verdict == "added")
    return said


def _store(connection: Connection, changes: Sequence[words.Change], said: dict[int, Said]) -> None:
    version = facts.tick(connection)
    made = [
        {"photo_id": id, "owner": owner, "key": key, "version": version, **after._asdict()}
        for id, owner, key, _, after in changes
        if after
    ]
    upsert(connection, statements, made)
    if gone := [{"id": each.photo_id, "tag": each.key} for each in changes if not each.after]:
        one = (statements.c.photo_id == bindparam("id")) & (statements.c.key == bindparam("tag"))
        connection.execute(statements.delete().where(one), gone)
    connection.execute(
        photos.update().where(photos.c.id == bindparam("photo")),
        [{"photo": id, "said": version if said[id] else None} for id in said],
    )


def _show_at_once(connection: Connection, said: dict[int, Said], urgency: Urgency) -> None:
    stored = defaultdict(lambda: rankings.EMPTY, rankings.load(connection, said))
    packed = {
        id: rankings.pack(stored[id].corrected(typed_keys(each), removed_keys(each)))
        for id, each in said.items()
    }
    rankings.store(connection, packed, urgency)


def _owe_learning(
    connection: Connection, changes: Sequence[words.Change], urgency: Urgency
) -> None:
    """Carry the changes to each owner's other photos, where those have been ranked already."""
    if facts.get(connection, "model") is None:
        return
    owners = {owner for owner in {each.owner for each in changes} if _is_ranked(connection, owner)}
    lessons = Counter((each.owner, each.key) for each in changes if each.owner in owners)
    if urgency is not Urgency.WAITED_FOR:
        # An import brings many tags. One that is well known already can wait for training.
        uses = words.uses(connection, lessons)
        lessons = Counter({tag: n for tag, n in lessons.items() if n > _NEWS * uses.get(tag, 0)})
    owed = [Owed(json.dumps(lesson), lesson[0]) for lesson in lessons]
    jobs.owe(connection, Stage.TEACH, owed, urgency)


def _is_ranked(connection: Connection, owner: str) -> bool:
    """Judged by some of their photos, since a first import has none ranked, however large."""
    some = select(photos.c.id).filter_by(owner=owner, standing="listed").limit(_PROBED)
    lists = tables.rankings.c
    ranked = select(lists.photo_id).where(lists.photo_id.in_(some), lists.inferred)
    return connection.scalar(ranked.limit(1)) is not None
