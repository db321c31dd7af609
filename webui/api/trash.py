"""Deleting photos, and changing one's mind."""

from typing import Any

from marshmallow import Schema, fields

from webui.api.blueprint import ApiBlueprint
from webui.api.schemas import Affected, Page, Photo, id_cursor, ids, many
from webui.context import browser, editor

blueprint = ApiBlueprint("trash", "Deleting photos")

_PHOTOS_AT_ONCE = 2000


class Selection(Schema):
    photos = ids()


class TrashIds(Schema):
    ids = fields.List(fields.Integer())


class Trash(Schema):
    photos = many(Photo)
    cursor = fields.String(allow_none=True)


@blueprint.route("/trash")
@blueprint.arguments(Page, location="query", as_kwargs=True)
@blueprint.response(200, Trash)
def contents(limit: int, cursor: int | None) -> dict[str, Any]:
    """List the photos in your trash"""
    page = browser().trash(limit, cursor)
    return {"photos": page, "cursor": id_cursor(page, limit)}


@blueprint.route("/trash/ids")
@blueprint.response(200, TrashIds)
def all_ids() -> dict[str, list[int]]:
    """List the ids of all the photos in your trash"""
    found: list[int] = []
    while page := browser().trash(_PHOTOS_AT_ONCE, found[-1] if found else None):
        found += [photo.id for photo in page]
    return {"ids": found}


@blueprint.route("/trash", methods=["POST"])
@blueprint.arguments(Selection, as_kwargs=True)
@blueprint.response(204)
def discard(photos: list[int]) -> None:
    """Move photos to the trash"""
    editor().trash(photos)


@blueprint.route("/trash/restore", methods=["POST"])
@blueprint.arguments(Selection, as_kwargs=True)
@blueprint.response(204)
def restore(photos: list[int]) -> None:
    """Take photos out of the trash"""
    editor().restore(photos)


@blueprint.route("/trash/empty", methods=["POST"])
@blueprint.response(200, Affected)
def empty() -> dict[str, int]:
    """Erase the uploads in your trash. Files in indexed folders are never touched"""
    return {"count": editor().empty_trash()}
