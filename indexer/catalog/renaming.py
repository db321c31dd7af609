"""What renaming a tag does, and to which photos. A merge is a renaming to a tag that exists."""

from typing import NamedTuple

from more_itertools import chunked
from sqlalchemy import Connection, select

from indexer.catalog import edits, following, statements, tables, trash
from indexer.catalog.following import Mark
from indexer.catalog.sql import AnySelect
from indexer.catalog.tables import photos


class InTrash(NamedTuple):
    """The photos in the trash that had a statement on a tag, at one mark."""

    present: dict[int, bool]
    mark: Mark


def search_trash(connection: Connection, mark: Mark, owner: str | None, key: str) -> InTrash:
    """They may come back, so they are renamed too. This is too slow for a write transaction."""
    present: dict[int, bool] = {}
    for ids in chunked(connection.scalars(trash.contents(owner)).all(), 5000):
        said = statements.combine(connection, ids)
        present |= {id: said[id][key].present for id in ids if key in said[id]}
    return InTrash(present, mark)


def is_typed(connection: Connection, owner: str | None, key: str, trashed: InTrash) -> bool:
    """Or whether it may be, once the edits under way are done."""
    queries = [
        _stating(owner, key).where(tables.statements.c.present),
        _unsettled(connection, owner, key),
    ]
    return any(trashed.present.values()) or any(connection.scalar(q.limit(1)) for q in queries)


def record(
    connection: Connection, owner: str | None, old: str, new: str, name: str, trashed: InTrash
) -> int:
    """Record the edit, for every photo that it may concern."""
    return edits.record(
        connection,
        owner,
        edits.Action(kind="rename", keys=[old, new], name=name),
        _stating(owner, old),
        _unsettled(connection, owner, old),
        trashed.present,
        trash.contents(owner).where(following.after(photos.c.version, trashed.mark)),
    )


def _stating(owner: str | None, key: str) -> AnySelect:
    said = tables.statements.c
    query = (
        select(said.photo_id).join(photos).where(photos.c.standing != "reference", said.key == key)
    )
    return query if owner is None else query.where(said.owner == owner)


def _unsettled(connection: Connection, owner: str | None, key: str) -> AnySelect:
    query = edits.unsettled(connection, key).join(photos, photos.c.id == tables.backlog.c.photo_id)
    return query if owner is None else query.where(photos.c.owner == owner)
