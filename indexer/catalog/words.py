"""Which tags there are, who uses them, and which of them are private."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, Insert, Text, bindparam, func, select

from indexer.catalog import rankings, spellings
from indexer.catalog.conditions import SEEN_BY_ALL, owned_by
from indexer.catalog.jobs import Urgency
from indexer.catalog.sql import AnyRow, as_dict, dialect_insert, select_among, upsert
from indexer.catalog.statements import Change
from indexer.catalog.tables import photos, shared_words, words
from tagger.ranking import Ranking
from tagger.words.normal_forms import unaccented

OWNERS_TO_SHARE = 3
# Keeps a reference collection's owners apart from the library's own.
REFERENCE_PREFIX = "reference:"

_drop_unused = words.delete().filter_by(owner=bindparam("of"), key=bindparam("tag"), uses=0)


def count(connection: Connection, changes: Sequence[Change]) -> None:
    """Update the owners' words. A word keeps its spelling until its owner respells it."""
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for _, owner, key, before, after in changes:
        had, has = bool(before and before.present), bool(after and after.present)
        if (said := after if has else before) and (had or has):
            first = {"owner": owner, "key": key, "unaccented": unaccented(key), "name": said.name}
            row = rows.setdefault((owner, key), {**first, "uses": 0, "respelled": None})
            row["uses"] += has - had
            if had and has:
                row["respelled"] = said.name
    if rows:
        connection.execute(_counting(connection.dialect.name), list(rows.values()))
    if fewer := [{"of": owner, "tag": key} for owner, key in rows if rows[owner, key]["uses"] < 0]:
        connection.execute(_drop_unused, fewer)


@cache
def _counting(dialect: str) -> Insert:
    insert = dialect_insert(dialect, words)
    name = func.coalesce(bindparam("respelled", type_=Text), words.c.name)
    changes = {"uses": words.c.uses + insert.excluded.uses, "name": name}
    return insert.on_conflict_do_update(index_elements=words.primary_key, set_=changes)


def uses(connection: Connection, wanted: Collection[tuple[str, str]]) -> dict[tuple[str, str], int]:
    """On how many photos each (owner, key) is typed."""
    return {word: row.uses for word, row in _load(connection, wanted).items()}


def most_used(connection: Connection, viewer: str | None, limit: int) -> dict[str, int]:
    total = func.sum(words.c.uses)
    own = select(words.c.key, total).where(owned_by(viewer, words.c.owner)).group_by(words.c.key)
    own = own.where(~words.c.owner.startswith(REFERENCE_PREFIX))
    rows = connection.execute(own.order_by(total.desc(), words.c.key).limit(limit))
    return {key: int(count) for key, count in rows}


def _load(
    connection: Connection, wanted: Collection[tuple[str, str]]
) -> dict[tuple[str, str], AnyRow]:
    query = select(words).where(words.c.owner.in_({owner for owner, _ in wanted}))
    rows = select_among(connection, query, words.c.key, {key for _, key in wanted})
    return {(row.owner, row.key): row for row in rows}


def find_shared(connection: Connection) -> dict[str, str]:
    """The tags that enough owners use, or that a reference collection has, with a spelling."""
    in_reference = func.count().filter(words.c.owner.startswith(REFERENCE_PREFIX)) > 0
    common = select(words.c.key).group_by(words.c.key)
    common = common.having((func.count() >= OWNERS_TO_SHARE) | in_reference)
    spelled = (
        select(words.c.key, words.c.name)
        .where(words.c.key.in_(common))
        .group_by(words.c.key, words.c.name)
        .order_by(func.count(), words.c.name)
    )
    # The commonest spelling comes last, and so wins.
    return as_dict(connection.execute(spelled))


def store_shared(connection: Connection, names: Mapping[str, str]) -> None:
    """A word that is private again is also hidden on its owners' shared photos."""
    before = set(connection.scalars(shared_words.delete().returning(shared_words.c.key)))
    theirs = select_among(connection, select(words.c.owner), words.c.key, before - names.keys())
    shown = select(photos.c.id).where(SEEN_BY_ALL)
    ids = select_among(connection, shown, photos.c.owner, {owner for (owner,) in theirs})
    rankings.publish(connection, [id for (id,) in ids], Urgency.IMPORT)
    rows = [{"key": key, "unaccented": unaccented(key), "name": names[key]} for key in names]
    upsert(connection, shared_words, rows)


def private_tags(connection: Connection, lists: Mapping[int, Ranking]) -> dict[int, frozenset[str]]:
    """The tags of each photo that only its owner may know: inferred, and no common word."""
    inferred = {
        id: frozenset(tag.key for tag in ranking.tags if tag.source != "owner")
        for id, ranking in lists.items()
    }
    common = frozenset(spellings.common(connection, frozenset().union(*inferred.values())))
    return {id: keys - common for id, keys in inferred.items()}
