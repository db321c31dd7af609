"""Photos, their files and their batches."""

from typing import Any, Literal

from flask import Response, request, send_file
from marshmallow import Schema, fields, validate

from indexer.access import records, reviewing
from indexer.access.editing import MAX_PHOTOS
from webui.api.blueprint import ApiBlueprint
from webui.api.schemas import Page, Photo, TaggedPhoto, described, id_cursor, ids, many
from webui.context import browser, editor, reviewer, site
from webui.limits import MAX_PAGE
from webui.parsing import Id, Text

blueprint = ApiBlueprint("photos", "Photos, their files and their batches")

IMAGE_CACHE_SECONDS = 3600
_BINARY = {"type": "string", "format": "binary"}


class Wanted(Schema):
    id = fields.List(Id(), required=True, validate=validate.Length(1, MAX_PAGE))


class WhichFile(Schema):
    file = fields.Integer(
        load_default=0,
        validate=validate.Range(min=0),
        metadata=described("The `number` of one of the photo's `files`, such as its RAW file."),
    )


class TaggedPhotos(Schema):
    photos = many(TaggedPhoto)


class Batch(Schema):
    id = fields.Integer()
    owner = fields.String()
    title = fields.String()
    size = fields.Integer(metadata=described("How many of its photos you see."))
    shared = fields.Boolean(metadata=described("Whether any of them is shared."))
    shared_size = fields.Integer(metadata=described("How many of them are."))
    covers = many(Photo)


class Batches(Schema):
    batches = many(Batch)
    cursor = fields.String(allow_none=True)


class Sharing(Schema):
    shared = fields.Boolean(required=True)


class SharingPhotos(Sharing):
    photos = ids()


class Tagged(Schema):
    photos = fields.List(Id(), required=True, validate=validate.Length(1, MAX_PHOTOS))
    tags = fields.List(Text("A tag's name."), required=True)


class Reach(Schema):
    name = fields.String()
    photos = fields.List(fields.Integer())


class Spread(Schema):
    tags = many(Reach)
    learning = fields.Boolean(metadata=described("True while work is left that may change this."))


@blueprint.route("/photos")
@blueprint.arguments(Wanted, location="query")
@blueprint.response(200, TaggedPhotos)
def photos(wanted: dict[str, list[int]]) -> dict[str, Any]:
    """Get several photos with their tags, leaving out unknown ones"""
    return {"photos": browser().photos(wanted["id"])}


@blueprint.route("/photos/<id:photo_id>")
@blueprint.response(200, TaggedPhoto)
def photo(photo_id: int) -> records.TaggedPhoto:
    """Get a photo with its ranked tags"""
    return browser().photo(photo_id)


@blueprint.route("/photos/<id:photo_id>", methods=["PATCH"])
@blueprint.arguments(Sharing, as_kwargs=True)
@blueprint.response(200, TaggedPhoto)
def share_photo(photo_id: int, shared: bool) -> records.TaggedPhoto:
    """Share a photo with every user, or withhold it"""
    editor().share_photos([photo_id], shared)
    return browser().photo(photo_id)


@blueprint.route("/photos", methods=["PATCH"])
@blueprint.arguments(SharingPhotos, as_kwargs=True)
@blueprint.response(204)
def share_photos(photos: list[int], shared: bool) -> None:
    """Share or withhold several photos"""
    editor().share_photos(photos, shared)


@blueprint.route("/photos/<id:photo_id>/thumbnail")
@blueprint.response(200, _BINARY, content_type="image/jpeg")
def thumbnail(photo_id: int) -> Response:
    """Get a JPEG for a grid"""
    return _image(photo_id, "thumbnail")


@blueprint.route("/photos/<id:photo_id>/preview")
@blueprint.response(200, _BINARY, content_type="image/jpeg")
def preview(photo_id: int) -> Response:
    """Get a JPEG for a screen"""
    return _image(photo_id, "preview")


@blueprint.route("/photos/<id:photo_id>/original")
@blueprint.arguments(WhichFile, location="query", as_kwargs=True)
@blueprint.response(200, _BINARY, content_type="image/*")
def original(photo_id: int, file: int) -> Response:
    """Download the original file"""
    found = browser().original(photo_id, file)
    name = "".join(each if each.isprintable() else "_" for each in found.name)
    body = site().library.files.servable(found.path)
    # The default ETag encodes the path, which need not be valid text.
    response = send_file(body, found.media_type, as_attachment=True, download_name=name, etag=False)
    response.cache_control.private = True
    return response


@blueprint.route("/batches")
@blueprint.arguments(Page, location="query", as_kwargs=True)
@blueprint.response(200, Batches)
def batches(limit: int, cursor: int | None) -> dict[str, Any]:
    """List batches, newest first"""
    page = browser().batches(limit, cursor)
    return {"batches": page, "cursor": id_cursor(page, limit)}


@blueprint.route("/batches/<id:batch_id>")
@blueprint.response(200, Batch)
def batch(batch_id: int) -> records.Batch:
    """Get a batch. The query `batch:ID` lists its photos"""
    return browser().batch(batch_id)


@blueprint.route("/batches/<id:batch_id>", methods=["PATCH"])
@blueprint.arguments(Sharing, as_kwargs=True)
@blueprint.response(200, Batch)
def share(batch_id: int, shared: bool) -> records.Batch:
    """Share the photos that a batch has now with every user, or take them back"""
    editor().share(batch_id, shared)
    return browser().batch(batch_id, even_if_empty=True)


@blueprint.route("/spread", methods=["POST"])
@blueprint.arguments(Tagged, as_kwargs=True)
@blueprint.response(200, Spread)
def spread(photos: list[int], tags: list[str]) -> reviewing.Spread:
    """List the other photos of these photos' batches on which each tag is inferred

    It changes nothing. Asked before and after an edit, it tells which photos followed.
    """
    return reviewer().spread(photos, tags)


def _image(photo_id: int, size: Literal["thumbnail", "preview"]) -> Response:
    # Not by its path: the file's age would tell whether another owner had the same photo first.
    response = Response(browser().image(photo_id, size), mimetype="image/jpeg")
    response.add_etag()
    response.make_conditional(request)
    # For another's photo the browser asks each time, since the sharing may have ended.
    life = f"max-age={IMAGE_CACHE_SECONDS}" if browser().is_own(photo_id) else "no-cache"
    response.headers["Cache-Control"] = f"private, {life}"
    # The next person to sign in on this browser must not be served from its cache.
    response.vary = "Cookie, Authorization"
    return response
