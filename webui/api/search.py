"""Finding photos."""

from typing import Any, get_args

from marshmallow import Schema, fields, validate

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
    free_text = fields.List(
        fields.String(), metadata=described("Phrases that are matched by look.")
    )
    did_you_mean = fields.String(allow_none=True)


class Facets(Schema):
    tags = many(Count)
    years = many(Count)


class Explained(Query):
    possible = fields.Boolean(
        load_default=None,
        metadata={"description": "As in the search. Without it, any match is explained."},
    )


class Prefix(Schema):
    prefix = Text("How the tag begins. An empty one gives the leading tags.", load_default="")
    before = Text(
        "The query that stands before the prefix, which may be empty. With it, each tag comes "
        "with the completed query, and counts what that finds.",
        load_default=None,
    )
    limit = limit(10)


class Completion(Count):
    query = fields.String(metadata=described("Only with `before`."))


class Completions(Schema):
    tags = many(Completion)


class Ids(Schema):
    ids = fields.List(fields.Integer())


class Reason(Schema):
    name = fields.String()
    rank = fields.Integer(metadata=described("τ"))
    length = fields.Integer(metadata=described("n"))
    score = fields.Float()


class MatchedFact(Schema):
    kind = fields.String(validate=validate.OneOf(get_args(records.FactKind)))
    text = fields.String()


class Look(Schema):
    phrase = fields.String(allow_none=True)
    photo = fields.Integer(allow_none=True, metadata=described("For `similar:`."))
    confidence = fields.Float()


class Explanation(Schema):
    reasons = many(Reason, attribute="tags")
    facts = many(MatchedFact, metadata=described("What its files say that matches."))
    looks = many(Look)
    score = fields.Float(allow_none=True, metadata=described("Null if it is no result."))


@blueprint.route("/search")
@blueprint.arguments(Search, location="query", as_kwargs=True)
@blueprint.response(200, Results)
def search(q: str, **options: Any) -> records.Results:
    """Search photos"""
    return searcher().search(q, **options)


@blueprint.route("/search/ids")
@blueprint.arguments(Query, location="query", as_kwargs=True)
@blueprint.response(200, Ids)
def ids(q: str, possible: bool) -> dict[str, Any]:
    """List your own photos among all of a query's results"""
    return {"ids": searcher().read(q, possible=possible).own_ids()}


@blueprint.route("/facets")
@blueprint.arguments(Query, location="query", as_kwargs=True)
@blueprint.response(200, Facets)
def facets(q: str, possible: bool) -> records.Facets:
    """Count the related tags and the years of a query's photos"""
    return searcher().facets(q, possible=possible)


@blueprint.route("/completions")
@blueprint.arguments(Prefix, location="query", as_kwargs=True)
@blueprint.response(200, Completions)
def complete(prefix: str, before: str | None, limit: int) -> dict[str, Any]:
    """Complete a tag's name"""
    if before is None:
        return {"tags": searcher().complete(prefix, limit)}
    return {"tags": searcher().complete_query(before, prefix, limit)}


@blueprint.route("/photos/<id:photo_id>/explanation")
@blueprint.arguments(Explained, location="query", as_kwargs=True)
@blueprint.response(200, Explanation)
def explain(photo_id: int, q: str, possible: bool | None) -> records.Explanation | dict[str, Any]:
    """Explain a photo's score for a query"""
    none: dict[str, Any] = {"tags": [], "facts": [], "looks": [], "score": None}
    tried = (False, True) if possible is None else (possible,)
    explanations = (searcher().explain(q, photo_id, possible=each) for each in tried)
    return next(filter(None, explanations), none)
