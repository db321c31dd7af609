"""Adding photos."""

import csv
from typing import BinaryIO, cast

from flask import request
from flask_smorest.fields import Upload as File
from marshmallow import Schema, ValidationError, fields, validate
from werkzeug.datastructures import FileStorage

from indexer.access import uploading
from indexer.errors import Unavailable
from webui.api.blueprint import ApiBlueprint
from webui.api.schemas import Flat, described, many
from webui.context import uploader
from webui.limits import MAX_UPLOAD_REQUEST_BYTES
from webui.parsing import Text

blueprint = ApiBlueprint("uploads", "Adding photos")


def file_field(name: str, *, required: bool = False) -> File:
    def is_file(part: object) -> None:
        if not isinstance(part, FileStorage):
            raise ValidationError(f"Not a file. With curl, write {name}=@FILE.")

    return File(validate=is_file, required=required)


class Form(Schema):
    photos = fields.List(file_field("photos"), required=True, validate=validate.Length(min=1))
    tags = fields.List(
        Text('Tags for every photo, between commas. Quote one that holds a comma: "Rome, GA".'),
        load_default=list,
    )
    group = Text("Photos without a date that share a group form one batch.", load_default="")


class Headers(Schema):
    key = fields.String(
        data_key="Idempotency-Key",
        load_default=None,
        validate=validate.Regexp(r"[ -~]{1,255}\Z", error="Use 1 to 255 characters of ASCII."),
        metadata=described("Any text of your own. Sent again with it, an upload changes nothing."),
    )


class Uploaded(Flat):
    new = fields.Boolean(metadata=described("False if you had these bytes already."))
    restored = fields.Boolean(metadata=described("Whether that photo has left the trash for it."))
    warnings = fields.List(fields.String())


class Rejected(Schema):
    name = fields.String()
    message = fields.String()


class Receipt(Schema):
    photos = many(Uploaded)
    failed = many(Rejected)


@blueprint.before_request
def read_large_body() -> None:
    read_files(MAX_UPLOAD_REQUEST_BYTES)


def read_files(most_bytes: int) -> None:
    request.max_content_length = most_bytes
    try:
        # Large parts go into temporary files.
        _ = request.files
    except OSError as error:
        raise Unavailable(f"The upload cannot be stored: {error.strerror}.") from error


@blueprint.route("/uploads", methods=["POST"])
@blueprint.arguments(Form, location="form", content_type="multipart/form-data", as_kwargs=True)
@blueprint.arguments(Headers, location="headers", as_kwargs=True)
@blueprint.response(202, Receipt)
def upload(
    photos: list[FileStorage], tags: list[str], group: str, key: str | None
) -> uploading.Receipt:
    """Upload photos

    They are stored when this returns, and tagged soon after. A bad file is listed in `failed`,
    and the rest go on. If every file is bad, the answer is an error. If the disk is full, none
    of them is kept.
    """
    files = [(cast(BinaryIO, file.stream), file.filename or "photo") for file in photos]
    return uploader().add_all(files, tags=split_tags(tags), group=group, key=key)


def split_tags(values: list[str]) -> list[str]:
    lines = [line for value in values for line in value.splitlines()]
    cells = [cell for line in lines for cell in next(csv.reader([line], skipinitialspace=True))]
    return [cell.strip() for cell in cells if cell.strip()]
