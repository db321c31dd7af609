"""Finding photos."""

from typing import Any

from marshmallow import Schema, fields

from indexer.access import records
from webui.api.blueprint import ApiBlueprint
from webui.api.schemas import Count, Hit, described, limit, many
from webui.context import searcher
from webui.parsing import Query, SortedQuery, Text

blueprint = ApiBlueprint("search", "Finding photos")


class Search(SortedQuery):
    limit = limit(50)


class Results(Schema):
    photos = many(Hit, attribute="hits")
    total = fields.Integer()
    cursor = fields.String(allow_none=True, metadata=described("Null on the last page."))
    free_text = fields.List(fields.String(), metadata=described("Words that are not tags."))
    did_you_mean = fields.String(allow_none=True)


class Facets(Schema):
    tags = many(Count)
    years = many(Count)


class Prefix(Schema):
    prefix = Text("How the tag begins. An empty one gives the leading tags.", load_default="")
    limit = limit(10)


class Completions(Schema):
    tags = many(Count)


class Reason(Schema):
    name = fields.String()
    rank = fields.Integer(metadata=described("τ"))
    length = fields.Integer(metadata=described("n"))
    score = fields.Float()


class Explanation(Schema):
    reasons = many(Reason)


@blueprint.route("/search")
@blueprint.arguments(Search, location="query", as_kwargs=True)
@blueprint.response(200, Results)
def search(q: str, **options: Any) -> records.Results:
    """Search photos"""
    return searcher().search(q, **options)


@blueprint.route("/facets")
@blueprint.arguments(Query, location="query", as_kwargs=True)
@blueprint.response(200, Facets)
def facets(q: str, possible: bool) -> records.Facets:
    """Count the related tags and the years of a query's photos"""
    return searcher().facets(q, possible=possible)


@blueprint.route("/completions")
@blueprint.arguments(Prefix, location="query", as_kwargs=True)
@blueprint.response(200, Completions)
def complete(prefix: str, limit: int) -> dict[str, Any]:
    """Complete a tag's name"""
    return {"tags": searcher().complete(prefix, limit)}


@blueprint.route("/photos/<id:photo_id>/explanation")
@blueprint.arguments(Query(only=["q"]), location="query", as_kwargs=True)
@blueprint.response(200, Explanation)
def explain(photo_id: int, q: str) -> dict[str, Any]:
    """Explain a photo's score for a query"""
    return {"reasons": searcher().explain(q, photo_id)}
