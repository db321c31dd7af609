"""Changes an owner's keyword list and choices, and brings their photos in line."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from indexer.catalog import edits, rankings, reconciling, scheduling, verdicts
from indexer.catalog.conditions import LISTED
from indexer.catalog.jobs import Urgency
from indexer.catalog.sql import as_dict, conflicting_insert, select_among, upsert
from indexer.catalog.tables import (
    listed_synonyms,
    listed_words,
    photos,
    statements,
    word_choices,
    words,
)
from indexer.catalog.verdicts import Verdict
from indexer.reading.records import Keyword
from tagger.words.normal_forms import normal_form, unaccented
from tagger.words.vocabulary import built_in_keys, twins

Kind = Literal["only", "never", "called"]


class ListSize(NamedTuple):
    keywords: int
    # Those that are built in, stand for a built-in word, or have been typed on a photo.
    guessable: int


def choose(connection: Connection, owner: str, kind: Kind, key: str = "", name: str = "") -> None:
    _delete(connection, owner, word_choices.c.kind == kind, word_choices.c.key.in_(twins(key)))
    upsert(connection, word_choices, [_choice(owner, kind, key, name, listed=False)])


def withdraw(connection: Connection, owner: str, kind: Kind, key: str = "") -> bool:
    """Whether there was such a choice, for the word or a twin of it."""
    keys = _delete(
        connection, owner, word_choices.c.kind == kind, word_choices.c.key.in_(twins(key))
    )
    if kind == "called":
        _keep_rejections(connection, owner, keys)
    return bool(keys)


def set_list(connection: Connection, owner: str, entries: Mapping[Keyword, Sequence[str]]) -> None:
    """`entries` has each keyword's synonyms. A name that the owner chose prevails over theirs."""
    for table in (listed_words, listed_synonyms):
        connection.execute(table.delete().filter_by(owner=owner))
    former = _delete(connection, owner, word_choices.c.listed)
    keywords = [
        {"key": normal_form(each.name), "name": each.name, "parents": "\t".join(each.parents)}
        for each in entries
    ]
    synonyms = [
        {"unaccented": unaccented(normal_form(synonym)), "key": normal_form(each.name)}
        for each in entries
        for synonym in entries[each]
    ]
    chosen = select(*word_choices.c["key", "name"]).filter_by(owner=owner, kind="called")
    ties = _ties(entries, as_dict(connection.execute(chosen)).items())
    _keep_rejections(connection, owner, former - ties.keys())
    named = [_choice(owner, "called", key, name, listed=True) for key, name in ties.items()]
    for table, rows in (listed_words, keywords), (listed_synonyms, synonyms), (word_choices, named):
        if rows:
            insert = conflicting_insert(connection, table).on_conflict_do_nothing()
            connection.execute(insert, [{"owner": owner, **row} for row in rows])


def list_size(connection: Connection, owner: str) -> ListSize:
    called = select(word_choices.c.name).filter_by(owner=owner, kind="called")
    known = {*built_in_keys(), *map(normal_form, connection.scalars(called))}
    typed = select(words.c.key).filter_by(owner=owner)
    guessable = listed_words.c.key.in_(known) | listed_words.c.key.in_(typed)
    counts = select(func.count(), func.count().filter(guessable))
    return ListSize._make(connection.execute(counts.where(listed_words.c.owner == owner)).one())


def record(connection: Connection, owner: str) -> int:
    """The edit that takes a choice to each of the owner's photos."""
    theirs = select(photos.c.id).where(photos.c.owner == owner, LISTED)
    return edits.record(connection, owner, edits.Action(kind="choose", keys=[]), theirs)


def apply(connection: Connection, ids: Collection[int], urgency: Urgency) -> None:
    """What is forbidden goes at once. What is allowed again returns when its batch is ranked."""
    reconciling.reconcile(connection, ids, urgency)
    lists = rankings.load(connection, ids)
    rankings.store(connection, {id: rankings.pack(each) for id, each in lists.items()}, urgency)
    scheduling.owe_ranking(connection, ids, urgency)


def _delete(connection: Connection, owner: str, *which: ColumnElement[bool]) -> set[str]:
    theirs = word_choices.delete().filter_by(owner=owner).where(*which)
    return set(connection.scalars(theirs.returning(word_choices.c.key)))


def _keep_rejections(connection: Connection, owner: str, keys: Collection[str]) -> None:
    """A word that was rejected under the owner's name for it must not return without that name."""
    query = select(*statements.c["photo_id", "key", "name"]).filter_by(owner=owner, present=False)
    rows = select_among(connection, query, statements.c.key, keys)
    verdicts.write(connection, {(id, key): Verdict(name, "removed") for id, key, name in rows})


def _ties(
    entries: Mapping[Keyword, Sequence[str]], chosen: Iterable[tuple[str, str]]
) -> dict[str, str]:
    """The built-in words that a list names: "Hund" with the synonym "dog" is the name for that.

    A word that several keywords have as their synonym is a broader term, and names none of them.
    """
    claimants: dict[str, dict[str, str]] = {}
    for each, synonyms in entries.items():
        for key in filter(built_in_keys().__contains__, map(normal_form, synonyms)):
            claimants.setdefault(twins(key)[0], {})[normal_form(each.name)] = each.name
    settled = {twins(normal_form(each.name))[0] for each in entries}
    named = set(built_in_keys())
    for key, name in chosen:
        settled.add(twins(key)[0])
        named.add(normal_form(name))
    ties = {}
    for key, names in claimants.items():
        if len(names) == 1 and key not in settled and named.isdisjoint(names):
            named.update(names)
            [ties[key]] = names.values()
    return ties


def _choice(owner: str, kind: Kind, key: str, name: str, *, listed: bool) -> dict[str, object]:
    spelled = {"name": name, "unaccented": unaccented(normal_form(name))}
    return {"owner": owner, "kind": kind, "key": key, "listed": listed, **spelled}
