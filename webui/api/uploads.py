"""Adding photos."""

import csv
from typing import Any, BinaryIO, cast
from uuid import uuid4

from flask import request
from flask_smorest.fields import Upload as File
from marshmallow import Schema, ValidationError, fields, validate
from werkzeug.datastructures import FileStorage

from indexer.errors import Refused
from webui.api.blueprint import ApiBlueprint
from webui.api.schemas import Flat, described, many
from webui.context import uploader
from webui.limits import MAX_UPLOAD_REQUEST_BYTES
from webui.parsing import Text

blueprint = ApiBlueprint("uploads", "Adding photos")


def _is_file(part: object) -> None:
    if not isinstance(part, FileStorage):
        raise ValidationError("Not a file. With curl, write photos=@FILE.")


class Form(Schema):
    photos = fields.List(File(validate=_is_file), required=True, validate=validate.Length(min=1))
    tags = fields.List(
        Text('Tags for every photo, between commas. Quote one that holds a comma: "Rome, GA".'),
        load_default=list,
    )
    group = Text("Photos without a date that share a group form one batch.", load_default="")


class Uploaded(Flat):
    new = fields.Boolean(metadata=described("False if you had these bytes already."))
    warnings = fields.List(fields.String())


class Rejected(Schema):
    name = fields.String()
    message = fields.String()


class Receipt(Schema):
    photos = many(Uploaded)
    failed = many(Rejected)


@blueprint.before_request
def allow_large_body() -> None:
    request.max_content_length = MAX_UPLOAD_REQUEST_BYTES


@blueprint.route("/uploads", methods=["POST"])
@blueprint.arguments(Form, location="form", content_type="multipart/form-data", as_kwargs=True)
@blueprint.response(202, Receipt)
def upload(photos: list[FileStorage], tags: list[str], group: str) -> dict[str, Any]:
    """Upload photos

    They are stored when this returns, and tagged soon after. A bad file is listed in `failed`,
    and the rest go on. If every file is bad, the answer is an error.
    """
    names, group = _split(tags), group or uuid4().hex
    added, failed = [], []
    for file in photos:
        name = file.filename or "photo"
        try:
            added.append(uploader().add(cast(BinaryIO, file.stream), name, tags=names, group=group))
        except Refused as error:
            failed.append({"name": name, "message": str(error)})
    if not added:
        raise Refused("\n".join(each["message"] for each in failed))
    return {"photos": added, "failed": failed}


def _split(values: list[str]) -> list[str]:
    lines = [line for value in values for line in value.splitlines()]
    cells = [cell for line in lines for cell in next(csv.reader([line], skipinitialspace=True))]
    return [cell.strip() for cell in cells if cell.strip()]
