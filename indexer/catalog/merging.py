"""Hands all that one owner has to another, who may have photos and words already."""

from collections.abc import Mapping

from more_itertools import chunked
from sqlalchemy import Connection, Table, select

from indexer.catalog import (
    choosing,
    facts,
    jobs,
    lessons,
    own_words,
    rankings,
    reconciling,
    scheduling,
    standing,
    tables,
    verdicts,
)
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.sql import as_dict, upsert
from indexer.catalog.tables import photos, sources, words

_OWNED = [table for table in tables.metadata.tables.values() if "owner" in table.c]
_TWINS_AT_ONCE = 1000


def hand_over(connection: Connection, former: str, heir: str) -> list[int]:
    """Returns the listed photos that changed hands, the newest first."""
    if former == heir:
        return []
    had_words = connection.scalar(select(words.c.key).where(words.c.owner.in_([former, heir])))
    had_photos = connection.scalar(select(photos.c.id).filter_by(owner=heir).limit(1))
    had_chosen = own_words.choices(connection, [former, heir])
    twins = _twins(connection, former, heir)
    for some in chunked(twins, _TWINS_AT_ONCE):
        _unite_photos(connection, {id: twins[id] for id in some})
    listed = select(photos.c.id).filter_by(standing="listed").order_by(photos.c.id.desc())
    ids = list(connection.scalars(listed.filter_by(owner=former)))

    _unite_sources(connection, former, heir)
    _unite_words(connection, former, heir)
    lessons.hand_over(connection, former, heir)
    for table in _OWNED:
        _move_rows(connection, table, former, heir)
    connection.execute(tables.edits.update().filter_by(editor=former).values(editor=heir))
    if facts.get(connection, "default_owner") == former:
        facts.put(connection, "default_owner", heir)

    reconciling.reconcile(connection, set(twins.values()), Urgency.IMPORT)
    rankings.publish(connection, [*ids, *twins.values()], Urgency.IMPORT)
    if had_photos and had_words:
        # What each of them taught now reaches the other's photos.
        everything = connection.scalars(listed.filter_by(owner=heir)).all()
        scheduling.owe_ranking(connection, everything, Urgency.UPKEEP)
    chosen = own_words.choices_of(connection, heir)
    if (ids and chosen != had_chosen[former]) or (had_photos and chosen != had_chosen[heir]):
        # So does what each of them chose to have guessed.
        edit = Owed(choosing.record(connection, heir), heir)
        jobs.owe(connection, Stage.EDIT, [edit], Urgency.IMPORT)
    return [*ids, *twins.values()]


def adopt_unowned(connection: Connection, name: str) -> list[int]:
    """Hand the photos of a library without accounts to its first user, and return their ids.

    It happens once, so a removed user's photos never pass to the next one.
    """
    if facts.get(connection, "had_users"):
        return []
    facts.put(connection, "had_users", True)
    return hand_over(connection, facts.get(connection, "default_owner"), name)


def _twins(connection: Connection, former: str, heir: str) -> dict[int, int]:
    """For each of the former's photos that the heir has too, the heir's. Items stay apart."""
    kept = photos.alias()
    pairs = select(photos.c.id, kept.c.id).join(kept, kept.c.identity == photos.c.identity)
    return as_dict(connection.execute(pairs.where(photos.c.owner == former, kept.c.owner == heir)))


def _unite_photos(connection: Connection, twins: Mapping[int, int]) -> None:
    """The heir's photo gains the other's files, corrections and sharing. Its own word prevails."""
    both = select(photos).where(photos.c.id.in_([*twins, *twins.values()]))
    rows = {row.id: row for row in connection.execute(both)}
    for id, kept_id in twins.items():
        gone, kept = rows[id], rows[kept_id]
        # Consent that lies in the trash must not show a photo that is outside it.
        shown = [each for each in (kept, gone) if each.standing == "listed"] or [kept]
        united = {
            "standing": shown[0].standing,
            "shared_in": shown[0].shared_in or shown[-1].shared_in,
            "taken": kept.taken or gone.taken,
        }
        connection.execute(photos.update().filter_by(id=kept_id).values(united))
        connection.execute(sources.update().filter_by(photo_id=id).values(photo_id=kept_id))
        verdicts.copy(connection, id, kept_id)
    standing.erase(connection, twins.keys(), Urgency.IMPORT)


def _unite_sources(connection: Connection, former: str, heir: str) -> None:
    """Where both have read one place, no keyword is lost."""
    theirs = select(sources.c.location).filter_by(owner=heir).correlate(None)
    clashing = sources.delete().filter_by(owner=former).where(sources.c.location.in_(theirs))
    for row in connection.execute(clashing.returning(sources)).all():
        kept = connection.execute(
            select(sources).filter_by(owner=heir, location=row.location)
        ).one()
        if kept.photo_id == row.photo_id:
            more = [each for each in row.keywords if each not in kept.keywords]
            united = {**kept._asdict(), "keywords": kept.keywords + more}
        else:  # The file changed between the two readings.
            location = f"{row.location}:{row.photo_id}"
            united = {**row._asdict(), "owner": heir, "location": location}
        upsert(connection, sources, [united])


def _unite_words(connection: Connection, former: str, heir: str) -> None:
    uses = as_dict(connection.execute(select(words.c.key, words.c.uses).filter_by(owner=former)))
    summed = [
        {**row._asdict(), "uses": row.uses + uses[row.key]}
        for row in connection.execute(select(words).filter_by(owner=heir))
        if row.key in uses
    ]
    upsert(connection, words, summed)


def _move_rows(connection: Connection, table: Table, former: str, heir: str) -> None:
    """Where the owner is part of a row's key and the heir has that row, the heir's stays."""
    if table.c.owner.primary_key:
        kept = table.alias()
        same = [kept.c[each.name] == each for each in table.primary_key if each.name != "owner"]
        clash = select(kept).where(kept.c.owner == heir, *same).exists()
        connection.execute(table.delete().where(table.c.owner == former, clash))
    connection.execute(table.update().filter_by(owner=former).values(owner=heir))
