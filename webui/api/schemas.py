"""The shapes that several routes share. Only the fields named here leave the server."""

from types import SimpleNamespace
from typing import Any, get_args

from marshmallow import Schema, fields, validate

from indexer.access import records
from webui.errors import CODES
from webui.limits import MAX_PAGE
from webui.parsing import Id, IdCursor


def described(about: str) -> dict[str, str]:
    return {"description": about}


def limit(default: int) -> fields.Integer:
    return fields.Integer(load_default=default, validate=validate.Range(1, MAX_PAGE))


def many(schema: type[Schema], **options: Any) -> fields.List[Any]:
    return fields.List(fields.Nested(schema), **options)


def ids() -> fields.List[int]:
    return fields.List(Id(), required=True, validate=validate.Length(min=1))


def id_cursor(page: list[records.Photo] | list[records.Batch], size: int) -> str | None:
    return str(page[-1].id) if len(page) == size else None


class Page(IdCursor):
    limit = limit(50)


class Problem(Schema):
    code = fields.String(required=True, validate=validate.OneOf(list(CODES.values())))
    message = fields.String(required=True)
    position = fields.Integer(metadata=described("Where a query is at fault, counted from 0."))


class Error(Schema):
    error = fields.Nested(Problem, required=True)


class Count(Schema):
    name = fields.String()
    count = fields.Integer()


class Affected(Schema):
    count = fields.Integer()


class Photo(Schema):
    id = fields.Integer()
    name = fields.String()
    media_type = fields.String()
    owner = fields.String()
    taken = fields.Function(
        lambda photo: photo.taken and photo.taken.isoformat(),
        metadata={"type": ["string", "null"], **described("The wall clock, without a zone.")},
    )
    width = fields.Integer()
    height = fields.Integer()
    batch = fields.Integer()
    shared = fields.Boolean()
    trashed = fields.Boolean()
    damage = fields.String(allow_none=True, metadata=described("Why only a part of it shows."))
    missing = fields.Boolean(metadata=described("Whether its file was deleted from its folder."))
    item = fields.String(allow_none=True, metadata=described("A site's own id for it."))


class Flat(Photo):
    """For a record that wraps a photo: the photo's fields stand beside the record's own."""

    def dump(self, obj: Any, *, many: bool | None = None) -> Any:
        return super().dump(SimpleNamespace(**vars(obj.photo), **vars(obj)))


class Hit(Flat):
    score = fields.Float(metadata=described("−τ + 1/n, summed over tags. OR takes the best."))
    confidence = fields.Float()


class Tag(Schema):
    name = fields.String()
    confidence = fields.Float()
    confident = fields.Boolean()
    source = fields.String(metadata=described("owner, batch, visual or personal."))
    from_photo = fields.Integer(allow_none=True)


class Details(Schema):
    title = fields.String(allow_none=True)
    caption = fields.String(allow_none=True)
    places = fields.List(fields.String(), metadata=described("As typed into its files."))
    camera = fields.String(allow_none=True)
    rating = fields.Integer(allow_none=True, metadata=described("1 to 5, or −1 if rejected."))
    precision = fields.String(
        allow_none=True, metadata=described("year or month, if no more of `taken` is known.")
    )
    position = fields.List(
        fields.Float(), allow_none=True, metadata=described("Latitude, longitude. For its owner.")
    )
    nearby = fields.List(fields.String(), metadata=described("The names of the position."))
    folders = fields.List(fields.String(), metadata=described("For its owner."))


class File(Schema):
    number = fields.Integer()
    name = fields.String()


class TaggedPhoto(Flat):
    state = fields.String(validate=validate.OneOf(get_args(records.State)))
    tags = many(Tag, metadata=described("The whole ranked list, best first."))
    removed = fields.List(fields.String())
    details = fields.Nested(Details)
    files = many(File, metadata=described("The one that is shown, then a RAW file or an original."))
