"""The routes for a site that keeps its own users, ids, files and index."""

from typing import Any, BinaryIO, cast, get_args

from flask import Response, jsonify, request
from marshmallow import Schema, fields, validate
from werkzeug.datastructures import FileStorage

from indexer.access.viewing import Viewing
from indexer.catalog import changes
from indexer.errors import Forbidden, Refused
from indexer.names import name_key
from indexer.site.documents import tag_to_json
from indexer.site.fetching import MAX_BYTES
from indexer.site.messages import ItemFields, VersionFields, site_owner, to_put
from indexer.site.service import Service
from webui.api.blueprint import ApiBlueprint
from webui.api.schemas import described, many
from webui.api.uploads import file_field, read_files, split_tags
from webui.context import site, viewer
from webui.identity import also_for_services, for_services, is_service
from webui.limits import MAX_BODY_BYTES
from webui.parsing import Query, Text, parser

blueprint = ApiBlueprint("items", "For a site with its own users, ids, files and index")

_MOST_CHANGES = 1000


class ItemForm(ItemFields):
    photo = file_field("photo")


class Change(Schema):
    id = fields.String()
    version = fields.Integer()
    state = fields.String(validate=validate.OneOf(get_args(changes.State)))
    cause = fields.String(allow_none=True, metadata=described("Why it failed, or has to wait."))


class ItemTag(Schema):
    name = fields.String()
    confidence = fields.Float()
    source = fields.String()
    confident = fields.Boolean()


class Item(Change):
    tags = many(ItemTag)
    document = fields.Dict(
        data_key="fields", attribute="fields", metadata=described("For the site's own document.")
    )


class Following(Schema):
    after = Text("The last answer's `cursor`. Without it, from the start.", load_default="")
    limit = fields.Integer(load_default=_MOST_CHANGES, validate=validate.Range(1, _MOST_CHANGES))


class Changes(Schema):
    changes = many(Change)
    cursor = fields.String()


class ClauseQuery(Query):
    owner = Text("Who searches, to let them find their own private words.", load_default=None)


class Clause(Schema):
    query = fields.Dict()
    exact = fields.Boolean(metadata=described("False where a clause can only come close."))
    note = fields.String(allow_none=True)


class PhotoForm(Schema):
    photo = file_field("photo", required=True)
    owner = Text("Whose words to use. A user can name only themselves.", load_default=None)
    tags = fields.List(Text("Tags typed so far, between commas."), load_default=list)


class SuggestedTags(Schema):
    tags = many(ItemTag)


@blueprint.before_request
def read_large_body() -> None:
    if request.mimetype == "multipart/form-data":
        read_files(MAX_BYTES + MAX_BODY_BYTES)


@blueprint.route("/items/<path:item_id>", methods=["PUT"])
@for_services
@blueprint.doc(
    requestBody={
        "required": True,
        "content": {
            "application/json": {"schema": ItemFields},
            "multipart/form-data": {"schema": ItemForm},
        },
    }
)
@blueprint.response(202, Change)
def put_item(item_id: str) -> changes.Change:
    """Announce a photo, or replace what was said of it

    It is recorded when this returns, and tagged soon after.
    """
    if request.mimetype == "multipart/form-data":
        given = parser.parse(ItemForm(), location="form", unknown="raise")
        given |= {name: split_tags(given[name]) for name in ("tags", "rejected") if name in given}
    else:
        given = parser.parse(ItemFields(), location="json")
    photo = given.pop("photo", None)
    put = to_put(item_id, **given)
    if put.source is not None:
        site().library.originals.fetcher.refuse_if_astray(put.source)
    return _service().put(put, _opened(photo) if photo is not None else None)


@blueprint.route("/items/<path:item_id>")
@for_services
@blueprint.response(200, Item)
def item(item_id: str) -> dict[str, Any]:
    """Get an item's state and its ranked tags"""
    return _service().get(item_id).to_json()


@blueprint.route("/items/<path:item_id>", methods=["DELETE"])
@for_services
@blueprint.arguments(VersionFields, location="query", as_kwargs=True)
@blueprint.response(204)
def delete_item(item_id: str, version: int | None = None) -> None:
    """Erase an item"""
    _service().delete(item_id, version)


@blueprint.route("/owners/<path:owner>", methods=["DELETE"])
@for_services
@blueprint.response(204)
def delete_owner(owner: str) -> None:
    """Erase all of an owner's photos and words, and their name"""
    _service().delete_owner(owner)


@blueprint.route("/changes")
@for_services
@blueprint.arguments(Following, location="query", as_kwargs=True)
@blueprint.response(200, Changes)
def list_changes(after: str, limit: int) -> dict[str, Any]:
    """List the items that changed"""
    found, cursor = _service().changes(after, limit)
    return {"changes": [each._asdict() for each in found], "cursor": cursor}


@blueprint.route("/query")
@for_services
@blueprint.arguments(ClauseQuery, location="query", as_kwargs=True)
@blueprint.response(200, Clause)
def query(q: str, possible: bool, owner: str | None) -> dict[str, Any]:
    """Turn what a person typed into a clause for the site's index"""
    from indexer.site.clauses import clause_for

    return clause_for(site().library, q, possible=possible, owner=owner)._asdict()


@blueprint.route("/suggestions", methods=["POST"])
@also_for_services
@blueprint.arguments(PhotoForm, location="form", content_type="multipart/form-data", as_kwargs=True)
@blueprint.response(200, SuggestedTags)
def suggestions(photo: FileStorage, owner: str | None, tags: list[str]) -> Response:
    """Suggest tags for a photo, and store nothing"""
    from indexer.site.suggesting import suggest

    found = suggest(site().library, _owner(owner), *_opened(photo), split_tags(tags))
    # Past the schema, which is slow for a list this long.
    return jsonify(tags=list(map(tag_to_json, found)))


def _owner(named: str | None) -> str:
    if is_service():
        if named is None:
            raise Refused("owner: A site has to say whose photo it is.")
        return site_owner(named)
    library = site().library
    with library.catalog.reading() as connection:
        own = Viewing(library, viewer()).acting_owner(connection)
    if named and name_key(named) != name_key(own):
        raise Forbidden("Only a service token may ask for another owner.")
    return own


def _service() -> Service:
    return Service(site().library)


def _opened(part: FileStorage) -> tuple[BinaryIO, str]:
    return cast(BinaryIO, part.stream), part.filename or "photo"
