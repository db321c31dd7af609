"""Rare tags' classifiers: which are due, what they train on, and what was learned."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, select, true, tuple_

from indexer.catalog import jobs, spellings
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.sql import select_among, upsert
from indexer.catalog.tables import classifiers, photos, statements, words
from indexer.catalog.tables import jobs as queue
from tagger.words.lexicon import OwnedWord
from tagger.words.restraint import may_infer
from tagger.words.vocabulary import built_in_keys, twins

if TYPE_CHECKING:
    from tagger.visual.rare_tags import Trained

# A classifier is trained again when its tag's uses have changed by this share.
_CHANGE = 0.2


class Stored(NamedTuple):
    uses: int
    trained: "Trained | None"


def from_subject(subject: str) -> OwnedWord:
    return OwnedWord(*json.loads(subject))


def owe(connection: Connection, wanted: Iterable[OwnedWord], urgency: Urgency) -> None:
    owed = [Owed(json.dumps(word), word.owner or None) for word in wanted]
    jobs.owe(connection, Stage.LEARN, owed, urgency)


def as_words(connection: Connection, owner: str, keys: Collection[str]) -> dict[str, OwnedWord]:
    """The word that each of an owner's tags is an example of."""
    common = spellings.common(connection, keys)
    return {key: _word(owner, key, common) for key in keys}


def count_all(connection: Connection, shared: Collection[str], least: int) -> dict[OwnedWord, int]:
    """The uses of each word that may be learned."""
    uses: Counter[OwnedWord] = Counter()
    common = {*shared, *built_in_keys()}
    for owner, key, count in connection.execute(select(*words.c["owner", "key", "uses"])):
        uses[_word(owner, key, common)] += count
    return {word: count for word, count in uses.items() if count >= least and may_infer(word.key)}


def count(connection: Connection, word: OwnedWord) -> int:
    return sum(connection.scalars(select(words.c.uses).where(_spellings_of(word))))


def compare(
    connection: Connection, encoder: str, uses: Mapping[OwnedWord, int]
) -> tuple[list[OwnedWord], list[OwnedWord]]:
    """The words among `uses` whose classifier is due, and those outside it that have one."""
    rows = connection.execute(select(*classifiers.c["owner", "key", "encoder", "uses"]))
    stored = {OwnedWord(row.owner, row.key): row.uses * (row.encoder == encoder) for row in rows}
    due = [
        word
        for word, count in uses.items()
        if abs(count - stored.get(word, 0)) > _CHANGE * stored.get(word, 0)
    ]
    return sorted(due, key=uses.__getitem__, reverse=True), [*stored.keys() - uses.keys()]


def inverted_file(connection: Connection, word: OwnedWord, most: int) -> list[int]:
    """The photos on which it was typed, and those from which it was removed, `most` of each."""
    theirs = select(words.c.owner, words.c.key).where(_spellings_of(word))
    said = select(statements.c.photo_id).join(photos)
    said = said.where(tuple_(statements.c.owner, statements.c.key).in_(theirs))
    # The order of digests is a shuffle that every worker agrees on.
    said = said.order_by(photos.c.digest, photos.c.id).limit(most)
    present = statements.c.present
    return [id for side in (present, ~present) for id in connection.scalars(said.where(side))]


def store(connection: Connection, encoder: str, results: Mapping[OwnedWord, Stored]) -> None:
    rows = [
        {
            **word._asdict(),
            "encoder": encoder,
            "uses": uses,
            "sketch": trained and trained.sketch,
            "parameters": trained and asdict(trained.tag),
        }
        for word, (uses, trained) in results.items()
    ]
    upsert(connection, classifiers, rows)


def sketches(connection: Connection, encoder: str, owners: Iterable[str]) -> dict[OwnedWord, bytes]:
    """Of the shared words, and of these owners' own."""
    query = select(*classifiers.c["owner", "key", "sketch"]).filter_by(encoder=encoder)
    query = query.where(classifiers.c.sketch.is_not(None))
    rows = select_among(connection, query, classifiers.c.owner, ["", *owners])
    return {OwnedWord(owner, key): sketch for owner, key, sketch in rows}


def parameters(
    connection: Connection, encoder: str, wanted: Collection[OwnedWord]
) -> dict[OwnedWord, dict[str, Any]]:
    query = select(*classifiers.c["owner", "key", "parameters"]).filter_by(encoder=encoder)
    query = query.where(classifiers.c.owner.in_({word.owner for word in wanted}))
    rows = select_among(connection, query, classifiers.c.key, {word.key for word in wanted})
    found = {OwnedWord(owner, key): stored for owner, key, stored in rows if stored}
    return {word: found[word] for word in wanted if word in found}


def delete(connection: Connection, unwanted: Collection[OwnedWord]) -> None:
    one = (classifiers.c.owner == bindparam("whose")) & (classifiers.c.key == bindparam("tag"))
    if rows := [{"whose": owner, "tag": key} for owner, key in unwanted]:
        connection.execute(classifiers.delete().where(one), rows)


def forget_owner(connection: Connection, owner: str) -> set[str]:
    """Returns the keys that had a classifier, or were owed one."""
    trained = classifiers.delete().filter_by(owner=owner).returning(classifiers.c.key)
    owed = queue.delete().filter_by(stage=Stage.LEARN, owner=owner).returning(queue.c.subject)
    keys = set(connection.scalars(trained))
    return keys | {from_subject(each).key for each in connection.scalars(owed)}


def _word(owner: str, key: str, common: Collection[str]) -> OwnedWord:
    return OwnedWord("" if key in common else owner, twins(key)[0])


def _spellings_of(word: OwnedWord) -> ColumnElement[bool]:
    whose = words.c.owner == word.owner if word.owner else true()
    return words.c.key.in_(twins(word.key)) & whose
