"""How tags are spelled, without giving away others' private words."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement, Connection, func, or_, select

from indexer.catalog.conditions import SEEN_BY_ALL, owned_by
from indexer.catalog.sql import as_dict, select_among
from indexer.catalog.tables import photos, shared_words, statements, words
from tagger.words.vocabulary import built_in_keys


def by_owner(connection: Connection, owners: Iterable[str]) -> defaultdict[str, dict[str, str]]:
    """Each of these owners' own words."""
    found: defaultdict[str, dict[str, str]] = defaultdict(dict)
    query = select(words.c.owner, words.c.key, words.c.name).order_by(words.c.owner)
    for owner, key, name in select_among(connection, query, words.c.owner, owners):
        found[owner][key] = name
    return found


def of_any_owner(connection: Connection, owners: Iterable[str]) -> dict[str, str]:
    """One spelling for each word of these owners, for the text tower."""
    own = by_owner(connection, owners)
    return {key: name for owner in sorted(own) for key, name in own[owner].items()}


def common(connection: Connection, keys: Collection[str]) -> dict[str, str]:
    """The spellings of those of these tags that everyone may know."""
    query = select(shared_words.c.key, shared_words.c.name)
    shared = as_dict(select_among(connection, query, shared_words.c.key, keys))
    return shared | {key: built_in_keys()[key] for key in keys if key in built_in_keys()}


def known_to(connection: Connection, viewer: str | None, keys: Collection[str]) -> dict[str, str]:
    """The viewer's own spelling, else the common one, else that on a shared photo.

    Another owner's private word is left out, though it may be inferred on a shared photo.
    """
    spelled = select(words.c.key, func.min(words.c.name)).group_by("key")
    names = common(connection, keys)
    private = [key for key in keys if key not in names]
    for allowed, wanted in ((_may_know(viewer), private), (owned_by(viewer, words.c.owner), keys)):
        names.update(as_dict(select_among(connection, spelled.where(allowed), words.c.key, wanted)))
    return names


def keys_apart_from_accents(
    connection: Connection, viewer: str | None, bare: Collection[str]
) -> defaultdict[str, set[str]]:
    """The typed tags that the viewer may know, by how they read without their accents."""
    shared = select(*shared_words.c["unaccented", "key"])
    known = select(*words.c["unaccented", "key"]).where(_may_know(viewer)).distinct()
    found: defaultdict[str, set[str]] = defaultdict(set)
    for query in (shared, known):
        for text, key in select_among(connection, query, query.selected_columns.unaccented, bare):
            found[text].add(key)
    return found


def keys_containing(
    connection: Connection, viewer: str | None, parts: Collection[str]
) -> list[str]:
    """The viewer's own tags by their use, then the common ones, whose text holds any of these."""

    def holds(text: ColumnElement[str]) -> ColumnElement[bool]:
        return or_(*(text.contains(part, autoescape=True) for part in parts))

    own = select(words.c.key).where(owned_by(viewer, words.c.owner), holds(words.c.unaccented))
    shared = select(shared_words.c.key).where(holds(shared_words.c.unaccented))
    ordered = (own.order_by(words.c.uses.desc(), words.c.key), shared.order_by(shared_words.c.key))
    return list(dict.fromkeys(key for query in ordered for key in connection.scalars(query)))


def _may_know(viewer: str | None) -> ColumnElement[bool]:
    """True of the viewer's own words, and of those typed on a photo that is shared."""
    on_shared_photo = (
        select(statements.c.photo_id)
        .select_from(statements.join(photos))
        .where(statements.c.owner == words.c.owner, statements.c.key == words.c.key)
        .where(statements.c.present, SEEN_BY_ALL)
    )
    return owned_by(viewer, words.c.owner) | on_shared_photo.exists()
