"""What emptying the trash erases. A folder's photos stay in it, or the next scan would add them."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, func, select

from indexer.catalog import discards, edits, standing
from indexer.catalog.conditions import is_in_folder, is_upload
from indexer.catalog.jobs import Urgency
from indexer.catalog.photos import load as load_photos
from indexer.catalog.sql import AnySelect, as_dict
from indexer.catalog.tables import photos, sources

_UPLOADED, _IN_FOLDER = is_upload(sources.c.path), is_in_folder(sources.c.path)


def contents(owner: str | None) -> AnySelect:
    """The ids in an owner's trash, or in everyone's."""
    query = select(photos.c.id).filter_by(standing="trashed")
    return query if owner is None else query.filter_by(owner=owner)


def record_emptying(connection: Connection, owner: str | None) -> int:
    """The edit also reaches those that lie in a folder too, and lose only their uploaded copy."""
    erasable = contents(owner).where(_has_file(_UPLOADED) | ~_has_file(_IN_FOLDER))
    return edits.record(connection, owner, edits.Action(kind="erase", keys=[]), erasable)


def count_vanishing(connection: Connection, owner: str | None) -> int:
    vanishing = contents(owner).where(~_has_file(_IN_FOLDER))
    return connection.scalar(vanishing.with_only_columns(func.count(photos.c.id))) or 0


def sort_out(connection: Connection, ids: Collection[int]) -> tuple[list[int], list[int]]:
    """Those of these photos that are in the trash, and the others that still exist."""
    rows = load_photos(connection, ids).values()
    trashed = [row.id for row in rows if row.standing == "trashed"]
    return trashed, [row.id for row in rows if row.standing != "trashed"]


def erase(connection: Connection, ids: Collection[int], urgency: Urgency) -> None:
    """Their files are to be swept away after the commit."""
    chosen = select(*photos.c["id", "path", "digest"]).where(photos.c.id.in_(ids))
    rows = {row.id: row for row in connection.execute(chosen)}
    theirs = sources.c.photo_id.in_(rows)
    uploaded = sources.delete().where(theirs, _UPLOADED).returning(sources.c.path)
    uploads = list(connection.scalars(uploaded))
    # The last one wins: a file with the photo's own bytes, rather than its RAW file.
    left = select(*sources.c["photo_id", "path"]).where(theirs, _IN_FOLDER)
    in_folders = as_dict(connection.execute(left.order_by(sources.c.alternate.is_(None))))
    for id, path in in_folders.items():
        if not rows[id].path.is_absolute():
            connection.execute(photos.update().filter_by(id=id).values(path=path))
    gone = rows.keys() - in_folders.keys()
    standing.erase(connection, gone, urgency)
    discards.note(connection, uploads, [rows[id].digest for id in gone])


def _has_file(kind: ColumnElement[bool]) -> ColumnElement[bool]:
    return select(sources).where(sources.c.photo_id == photos.c.id, kind).exists()
