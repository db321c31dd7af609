"""What people said about each photo: its files' keywords, overridden by their corrections."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from indexer.catalog import facts, trees
from indexer.catalog.conditions import LISTED, owned_by
from indexer.catalog.sql import Lookup, as_dict, upsert
from indexer.catalog.tables import photos, statements


class Statement(NamedTuple):
    name: str
    present: bool


Said = dict[str, Statement]


class Change(NamedTuple):
    photo_id: int
    owner: str
    key: str
    before: Statement | None
    after: Statement | None


_of_photos = Lookup(
    select(*statements.c["photo_id", "key", "name", "present"]), statements.c.photo_id
)
_withdraw = statements.delete().filter_by(photo_id=bindparam("id"), key=bindparam("tag"))
_note_said = photos.update().where(photos.c.id == bindparam("photo"))


def load(connection: Connection, ids: Iterable[int]) -> defaultdict[int, Said]:
    said: defaultdict[int, Said] = defaultdict(dict)
    for id, key, name, present in _of_photos(connection, ids):
        said[id][key] = Statement(name, present)
    return said


def typed_keys(said: Said) -> list[str]:
    return [key for key, statement in said.items() if statement.present]


def removed_keys(said: Said) -> frozenset[str]:
    return frozenset(key for key, statement in said.items() if not statement.present)


def combine(connection: Connection, ids: Collection[int]) -> dict[int, Said]:
    """Worked out afresh, so also for photos in the trash, which have no statements stored."""
    return {
        id: {key: Statement(*each) for key, each in said.items()}
        for id, said in trees.stated(connection, ids).items()
    }


def store(connection: Connection, changes: Sequence[Change], said: dict[int, Said]) -> None:
    """`said` has all that is now said of each photo that changed."""
    version = facts.tick(connection)
    made = [
        {"photo_id": id, "owner": owner, "key": key, "version": version, **after._asdict()}
        for id, owner, key, _, after in changes
        if after
    ]
    upsert(connection, statements, made)
    if gone := [{"id": each.photo_id, "tag": each.key} for each in changes if not each.after]:
        connection.execute(_withdraw, gone)
    connection.execute(
        _note_said, [{"photo": id, "said": version if said[id] else None} for id in said]
    )


def latest_photos(connection: Connection, owner: str, key: str, most: int) -> Sequence[int]:
    """Those on which the owner last typed or removed this tag."""
    theirs = select(statements.c.photo_id).filter_by(owner=owner, key=key)
    return connection.scalars(theirs.order_by(statements.c.version.desc()).limit(most)).all()


def answers(connection: Connection, viewer: str | None, keys: Collection[str]) -> dict[int, bool]:
    """Whether the viewer typed or removed these tags, by listed photo, the latest first."""
    query = select(statements.c.photo_id, statements.c.present).join(photos)
    query = query.where(owned_by(viewer, statements.c.owner), statements.c.key.in_(keys), LISTED)
    return as_dict(connection.execute(query.order_by(statements.c.version.desc())))


def typed_lately(connection: Connection, owner: str, most_photos: int) -> Sequence[str]:
    """The tags on the photos that the owner tagged last, once for each photo, the latest first."""
    tagged = select(photos.c.id).where(photos.c.owner == owner, photos.c.said.is_not(None))
    recent = tagged.order_by(photos.c.said.desc()).limit(most_photos)
    typed = select(statements.c.key).where(statements.c.photo_id.in_(recent), statements.c.present)
    return connection.scalars(typed.order_by(statements.c.version.desc(), statements.c.key)).all()
