"""The photos whose files the catalog expects to find: all but those in the trash."""

from collections.abc import Collection

from sqlalchemy import Connection

from indexer.catalog.conditions import is_in_folder, is_upload
from indexer.catalog.photos import ALL_PHOTOS, StoredPhoto, fetch_photos
from indexer.catalog.tables import photos

_expected = ALL_PHOTOS.where(photos.c.standing != "trashed")


def among(connection: Connection, ids: Collection[int]) -> list[StoredPhoto]:
    return fetch_photos(connection, _expected.where(photos.c.id.in_(ids)))


def newest(connection: Connection, most: int, *, uploaded: bool) -> list[StoredPhoto]:
    kind = is_upload(photos.c.path) if uploaded else is_in_folder(photos.c.path)
    return fetch_photos(connection, _expected.where(kind).order_by(photos.c.id.desc()).limit(most))


def oldest_in_folders(connection: Connection, most: int) -> list[StoredPhoto]:
    query = _expected.where(is_in_folder(photos.c.path))
    return fetch_photos(connection, query.order_by(photos.c.id).limit(most))
