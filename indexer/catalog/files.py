"""The files that the catalog expects to find."""

from collections.abc import Collection, Sequence
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, select

from indexer.catalog.sql import AnyRow
from indexer.catalog.tables import features, photos

_expected = select(photos.c.id, photos.c.path).where(photos.c.standing != "trashed")


def is_upload(path: ColumnElement[Path]) -> ColumnElement[bool]:
    """Whether it begins with "uploads". Every other path is absolute."""
    return path.between(Path("uploads"), Path("uploadt"))


def of_photos(connection: Connection, ids: Collection[int]) -> Sequence[AnyRow]:
    encoded = select(features).where(features.c.photo_id == photos.c.id).exists().label("encoded")
    return connection.execute(_expected.add_columns(encoded).where(photos.c.id.in_(ids))).all()


def newest(connection: Connection, most: int, *, uploaded: bool) -> Sequence[AnyRow]:
    kind = is_upload(photos.c.path) if uploaded else ~is_upload(photos.c.path)
    return connection.execute(_expected.where(kind).order_by(photos.c.id.desc()).limit(most)).all()


def oldest_in_folders(connection: Connection, most: int) -> Sequence[AnyRow]:
    query = _expected.where(~is_upload(photos.c.path))
    return connection.execute(query.order_by(photos.c.id).limit(most)).all()
