"""Brings statements, words, ranked lists and the work owed in line with what people said."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection

from indexer.catalog import (
    facts,
    jobs,
    lessons,
    models,
    photos,
    rankings,
    scheduling,
    statements,
    words,
)
from indexer.catalog.jobs import Urgency
from indexer.catalog.statements import Change, Said, removed_keys, typed_keys


def reconcile(connection: Connection, ids: Collection[int], urgency: Urgency) -> list[int]:
    """Call it after these photos' sources, verdicts or standing changed.

    Returns those that it published.
    """
    rows = photos.load(connection, ids).values()
    # A photo in the trash teaches nothing. What was said of it returns when it does.
    said = statements.combine(connection, [row.id for row in rows if row.standing != "trashed"])
    after = {row.id: said.get(row.id, {}) for row in rows}
    before = statements.load(connection, ids)
    changes = [
        Change(row.id, row.owner, key, before[row.id].get(key), after[row.id].get(key))
        for row in rows
        for key in {**after[row.id], **before[row.id]}
        if before[row.id].get(key) != after[row.id].get(key)
    ]
    if not changes:
        return []
    changed = {change.photo_id: after[change.photo_id] for change in changes}
    listed = {row.id: row for row in rows if row.id in changed and row.standing != "reference"}
    ranked = {listed[id].owner for id in rankings.inferred_among(connection, listed)}
    with jobs.owing_together(connection):
        _show_at_once(connection, {id: changed[id] for id in listed}, urgency)
        statements.store(connection, changes, changed)
        words.count(connection, changes)
        taught = [each for each in changes if each.photo_id in listed]
        lessons.owe_for(connection, taught, urgency, ranked)
        scheduling.owe_ranking(connection, listed, urgency)
    facts.increase(connection, "statements", len(changes))
    models.owe_training_if_due(connection, urgency)
    return list(listed)


def _show_at_once(connection: Connection, said: dict[int, Said], urgency: Urgency) -> None:
    stored = defaultdict(lambda: rankings.EMPTY, rankings.load(connection, said))
    packed = {
        id: rankings.pack(stored[id].corrected(typed_keys(each), removed_keys(each)))
        for id, each in said.items()
    }
    published = rankings.store(connection, packed, urgency)
    # A rejection changes the search document, even where it leaves the list as it was.
    rankings.publish(connection, said.keys() - published, urgency)
