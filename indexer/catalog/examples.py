"""Photos as the tagger takes them: features, with what people said."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, null, select

from indexer.catalog import statements, tables, vectors
from indexer.catalog.sql import AnyRow, select_among
from indexer.catalog.statements import Said
from indexer.catalog.tables import batches, features, photos, words
from tagger.photos import Photo
from tagger.words.vocabulary import twins

_usable = photos.c.standing.in_(["listed", "reference"])


def load(
    connection: Connection, encoder: str, ids: Collection[int], *, regions: bool = False
) -> list[Photo]:
    """Those of these photos that have this encoder's features, in order of id.

    Their `regions` are five times the size of the rest, and only the text match needs them.
    """
    rows, said = _rows(connection, encoder, ids, regions), statements.load(connection, ids)
    return [_photo(row, said[row.id]) for row in rows]


def load_bare(connection: Connection, encoder: str, ids: Collection[int]) -> list[Photo]:
    """Without their regions, and without what people said."""
    return [_photo(row, {}) for row in _rows(connection, encoder, ids, regions=False)]


def sample(connection: Connection, encoder: str, most: int) -> list[Photo]:
    """Tagged photos first. The order of digests is a shuffle that every worker agrees on."""
    query = select(photos.c.id).join(features).where(features.c.encoder == encoder, _usable)
    chosen = query.order_by(photos.c.said.is_(None), photos.c.digest, photos.c.id).limit(most)
    return load(connection, encoder, connection.scalars(chosen).all(), regions=True)


def histories(
    connection: Connection, encoder: str, owners: Iterable[str], most: int
) -> dict[str, list[Photo]]:
    """Each owner's photos with typed or removed tags, at most `most` of them."""
    found: dict[str, list[Photo]] = {owner: [] for owner in owners}
    ids = [id for owner in found for id in _history(connection, owner, most)]
    for photo in load(connection, encoder, ids):
        found[photo.owner].append(photo)
    return found


def history_of_tags(
    connection: Connection, encoder: str, owner: str, keys: Iterable[str], most: int
) -> list[Photo]:
    """The latest `most` photos of an owner's history, and as many that speak of each of these."""
    ids = set(_said_last(connection, owner, most))
    for twin in {twin for key in keys for twin in twins(key)}:
        ids.update(statements.latest_photos(connection, owner, twin, most))
    return load(connection, encoder, ids)


def _said_last(connection: Connection, owner: str, most: int) -> Sequence[int]:
    tagged = select(photos.c.id).where(photos.c.owner == owner, photos.c.said.is_not(None))
    return connection.scalars(tagged.order_by(photos.c.said.desc()).limit(most)).all()


def _history(connection: Connection, owner: str, most: int) -> Collection[int]:
    recent = _said_last(connection, owner, most + 1)
    if len(recent) <= most:
        return recent
    # A long history must be cut, but a name that was taught years ago should not be forgotten.
    said = tables.statements
    examples = select(said.c.photo_id).where(said.c.owner == owner).order_by(said.c.version.desc())
    rarest = select(words.c.key).where(words.c.owner == owner).order_by(words.c.uses, words.c.key)
    keys = connection.scalars(rarest.limit(most // 6)).all()
    each = most // 2 // max(len(keys), 1)
    kept = [
        id for key in keys for id in connection.scalars(examples.filter_by(key=key).limit(each))
    ]
    return list(dict.fromkeys([*kept, *recent]))[:most]


def _rows(
    connection: Connection, encoder: str, ids: Collection[int], regions: bool
) -> list[AnyRow]:
    columns = [*photos.c["id", "owner", "batch_id"], batches.c.origin, features.c.vector]
    query = select(*columns, features.c.regions if regions else null())
    query = query.select_from(photos.join(features).join(batches))
    query = query.where(features.c.encoder == encoder, _usable)
    return sorted(select_among(connection, query, photos.c.id, ids))


def _photo(row: AnyRow, said: Said) -> Photo:
    id, owner, batch_id, origin, vector, packed = row
    typed, removed = frozenset(statements.typed_keys(said)), statements.removed_keys(said)
    one_occasion = not origin.startswith("folder:")
    return Photo(id, owner, batch_id, vectors.unpack(vector), typed, removed, packed, one_occasion)
