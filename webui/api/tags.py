"""Correcting tags, and seeing what they need."""

from typing import Any

from marshmallow import Schema, fields

from indexer.access import records
from webui.api.blueprint import ApiBlueprint
from webui.api.schemas import Count, Hit, described, ids, limit, many
from webui.context import editor, reviewer
from webui.parsing import TagName, Text

blueprint = ApiBlueprint("tags", "Correcting tags")


class Correction(Schema):
    photos = ids()
    add = fields.List(Text("A tag to add or confirm."), load_default=list)
    remove = fields.List(Text("A tag to remove or reject."), load_default=list)


class Renaming(Schema):
    old = Text("The tag's present name.", required=True)
    new = Text("Its new name. If that tag exists, the two merge.", required=True)


class Edit(Schema):
    id = fields.Integer(metadata=described("Delete this edit to undo it."))
    count = fields.Integer(attribute="photos", metadata=described("Photos that it changes."))
    pending = fields.Integer(
        metadata=described("Photos that it, or its undoing, has yet to reach.")
    )
    undone = fields.Boolean()


class ReviewRequest(TagName):
    limit = limit(24)


class Review(Schema):
    name = fields.String()
    doubtful = many(Hit)
    confirmed = fields.Integer()
    rejected = fields.Integer()
    inferred = fields.Integer()
    learning = fields.Boolean(metadata=described("True until the last answers have taken effect."))


class Limit(Schema):
    limit = limit(50)


class Vocabulary(Schema):
    frequent = many(Count)
    important = fields.List(fields.String())


class Suggestions(Schema):
    tags = fields.List(fields.String())


@blueprint.route("/edits", methods=["POST"])
@blueprint.arguments(Correction, as_kwargs=True)
@blueprint.response(201, Edit)
def correct(photos: list[int], add: list[str], remove: list[str]) -> records.Edit:
    """Add or remove tags on photos"""
    return editor().tag(photos, add=add, remove=remove)


@blueprint.route("/renames", methods=["POST"])
@blueprint.arguments(Renaming, as_kwargs=True)
@blueprint.response(201, Edit)
def rename(old: str, new: str) -> records.Edit:
    """Rename a tag, or merge it into another"""
    return editor().rename(old, new)


@blueprint.route("/edits/<id:edit_id>")
@blueprint.response(200, Edit)
def progress(edit_id: int) -> records.Edit:
    """See how far an edit or a renaming has come"""
    return editor().progress(edit_id)


@blueprint.route("/edits/<id:edit_id>", methods=["DELETE"])
@blueprint.response(204)
def undo(edit_id: int) -> None:
    """Undo an edit or a renaming"""
    editor().undo(edit_id)


@blueprint.route("/review")
@blueprint.arguments(ReviewRequest, location="query", as_kwargs=True)
@blueprint.response(200, Review)
def review(tag: str, limit: int) -> records.Review:
    """List the photos on which a tag is most doubtful"""
    return reviewer().review(tag, limit)


@blueprint.route("/vocabulary")
@blueprint.arguments(Limit, location="query", as_kwargs=True)
@blueprint.response(200, Vocabulary)
def vocabulary(limit: int) -> records.Vocabulary:
    """List your frequent and your important tags"""
    return reviewer().vocabulary(limit)


@blueprint.route("/suggestions")
@blueprint.arguments(Limit, location="query", as_kwargs=True)
@blueprint.response(200, Suggestions)
def suggestions(limit: int) -> dict[str, Any]:
    """Suggest tags for an upload, from your history"""
    return {"tags": reviewer().suggestions(limit)}
