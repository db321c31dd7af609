"""Reads and validates a request's arguments, for pages and the API alike."""

from collections.abc import Callable, Iterator
from typing import Any, NoReturn, get_args

from flask import Request
from marshmallow import Schema, ValidationError, fields, validate
from webargs.flaskparser import FlaskParser
from werkzeug.datastructures import CombinedMultiDict

from indexer.access.records import MAX_ID, Sort
from indexer.errors import Refused
from webui.limits import MAX_TEXT


def _storable(text: str) -> None:
    if any(each == "\0" or "\ud800" <= each <= "\udfff" for each in text):
        raise ValidationError("Must not hold a null character or half of a surrogate pair.")


class Text(fields.String):
    """Text that every database can store."""

    def __init__(self, about: str, **options: Any) -> None:
        rules: list[Callable[[str], Any]] = [validate.Length(max=MAX_TEXT), _storable]
        super().__init__(validate=rules, metadata={"description": about}, **options)


class Id(fields.Integer):
    def __init__(self, **options: Any) -> None:
        super().__init__(validate=validate.Range(1, MAX_ID), **options)


class Query(Schema):
    q = Text("A query. An empty one matches every photo.", load_default="")
    possible = fields.Boolean(
        load_default=False, metadata={"description": "Also match tags that are not confident."}
    )


class SortedQuery(Query):
    sort = fields.String(load_default="relevance", validate=validate.OneOf(get_args(Sort)))
    cursor = Text("The `cursor` of the page before.", load_default=None)


class _IdAsText(fields.Field[int]):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> int:
        return Id().deserialize(value)


class IdCursor(Schema):
    # Described as text, so that what a cursor holds can change.
    cursor = _IdAsText(
        load_default=None,
        metadata={"type": "string", "description": "The `cursor` of the page before."},
    )


class TagName(Schema):
    tag = Text("A tag's name.", required=True)


class Parser(FlaskParser):
    DEFAULT_VALIDATION_STATUS = 400

    def load_form(self, req: Request, schema: Schema) -> Any:
        # One schema describes a multipart body, its files included.
        return self._makeproxy(CombinedMultiDict([req.files, req.form]), schema)

    def _raw_load_json(self, req: Request) -> Any:
        try:
            return super()._raw_load_json(req)
        except RecursionError:
            raise Refused("The body is nested too deeply.") from None

    def _handle_invalid_json_error(self, error: Exception, *args: Any, **kwargs: Any) -> NoReturn:
        raise Refused(f"The body is not valid JSON: {error}")

    def handle_error(self, error: ValidationError, *args: Any, **kwargs: Any) -> NoReturn:
        (problems,) = error.messages_dict.values()
        raise Refused(" ".join(_sentences(problems, "")))


parser = Parser()


def arguments(schema: Schema) -> Callable[..., Callable[..., Any]]:
    """Passes a page's query string to its view, as keywords."""
    return parser.use_kwargs(schema, location="query")


def _sentences(problems: Any, place: str) -> Iterator[str]:
    if isinstance(problems, dict):
        for name, inner in problems.items():
            yield from _sentences(inner, place if name == "_schema" else f"{place}.{name}")
    else:
        yield f"{place.lstrip('.') or 'The body'}: {' '.join(problems)}"
