"""Which tags there are, who uses them, and how they are spelled."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from more_itertools import map_reduce
from sqlalchemy import Connection, func, select

from indexer.catalog import rankings
from indexer.catalog.consent import SEEN_BY_ALL
from indexer.catalog.jobs import Urgency
from indexer.catalog.sql import AnyRow, as_dict, select_among, upsert
from indexer.catalog.tables import photos, shared_words, words
from tagger.ranking import Ranking
from tagger.words.normal_forms import unaccented
from tagger.words.vocabulary import built_in_keys

if TYPE_CHECKING:
    from indexer.catalog.statements import Statement

OWNERS_TO_SHARE = 3
# Keeps a reference collection's owners apart from the library's own.
REFERENCE_PREFIX = "reference:"


class Change(NamedTuple):
    photo_id: int
    owner: str
    key: str
    before: "Statement | None"
    after: "Statement | None"


def count(connection: Connection, changes: Sequence[Change]) -> None:
    """Update the owners' words. A word keeps its spelling until its owner respells it."""
    known = _load(connection, {(change.owner, change.key) for change in changes})
    gained: Counter[tuple[str, str]] = Counter()
    names = {word: row.name for word, row in known.items()}
    for _, owner, key, before, after in changes:
        had, has = bool(before and before.present), bool(after and after.present)
        gained[owner, key] += has - had
        if after and has and (had or (owner, key) not in names):
            names[owner, key] = after.name
    rows = [
        {
            "owner": owner,
            "key": key,
            "unaccented": unaccented(key),
            "name": names[owner, key],
            "uses": change + (known[owner, key].uses if (owner, key) in known else 0),
        }
        for (owner, key), change in gained.items()
        if (owner, key) in names
    ]
    upsert(connection, words, rows)
    if emptied := {row["owner"] for row in rows if row["uses"] == 0}:
        connection.execute(words.delete().where(words.c.owner.in_(emptied), words.c.uses == 0))


def uses(connection: Connection, wanted: Collection[tuple[str, str]]) -> dict[tuple[str, str], int]:
    """On how many photos each (owner, key) is typed."""
    return {word: row.uses for word, row in _load(connection, wanted).items()}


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
    spellings = (
        select(words.c.key, words.c.name)
        .where(words.c.key.in_(common))
        .group_by(words.c.key, words.c.name)
        .order_by(func.count(), words.c.name)
    )
    # The commonest spelling comes last, and so wins.
    return as_dict(connection.execute(spellings))


def store_shared(connection: Connection, names: Mapping[str, str]) -> None:
    """A word that is private again is also hidden on its owners' shared photos."""
    before = set(connection.scalars(shared_words.delete().returning(shared_words.c.key)))
    theirs = select_among(connection, select(words.c.owner), words.c.key, before - names.keys())
    shown = select(photos.c.id).where(SEEN_BY_ALL)
    ids = select_among(connection, shown, photos.c.owner, {owner for (owner,) in theirs})
    rankings.publish(connection, [id for (id,) in ids], Urgency.IMPORT)
    rows = [{"key": key, "unaccented": unaccented(key), "name": names[key]} for key in names]
    upsert(connection, shared_words, rows)


def spellings(connection: Connection, owners: Iterable[str]) -> defaultdict[str, dict[str, str]]:
    """Each of these owners' own words."""
    found: defaultdict[str, dict[str, str]] = defaultdict(dict)
    query = select(words.c.owner, words.c.key, words.c.name).order_by(words.c.owner)
    for owner, key, name in select_among(connection, query, words.c.owner, owners):
        found[owner][key] = name
    return found


def any_spellings(connection: Connection, owners: Iterable[str]) -> dict[str, str]:
    """One spelling for each word of these owners, for the text tower."""
    own = spellings(connection, owners)
    return {key: name for owner in sorted(own) for key, name in own[owner].items()}


def common_spellings(connection: Connection, keys: Collection[str]) -> dict[str, str]:
    """The spellings of those of these tags that everyone may know."""
    query = select(shared_words.c.key, shared_words.c.name)
    shared = as_dict(select_among(connection, query, shared_words.c.key, keys))
    return shared | {key: built_in_keys()[key] for key in keys if key in built_in_keys()}


def private_tags(connection: Connection, lists: Mapping[int, Ranking]) -> dict[int, frozenset[str]]:
    """The tags of each photo that only its owner may know: inferred, and no common word."""
    inferred = {
        id: frozenset(tag.key for tag in ranking.tags if tag.source != "owner")
        for id, ranking in lists.items()
    }
    common = frozenset(common_spellings(connection, frozenset().union(*inferred.values())))
    return {id: keys - common for id, keys in inferred.items()}


@cache
def built_in_by_bare_key() -> Mapping[str, Sequence[str]]:
    return map_reduce(built_in_keys(), unaccented)
