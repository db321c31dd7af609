"""Which photos a request finds, as a query for the server."""

from datetime import datetime

from indexer.query import tree
from indexer.search.elastic import Json
from indexer.search.elastic.documents import feature
from indexer.search.folding import fold

NOTHING: Json = {"match_none": {}}


def visible(viewer: str | None, query: tree.Query = tree.EVERYTHING) -> Json:
    """Tombstones have no owner and are not shared, so nobody sees them."""
    seen = [_term(removed=False)] if viewer is None else [_term(shared=True), _term(owner=viewer)]
    unasked = [] if tree.wants_missing(query) else [_term(missing=True)]
    return {"bool": {"should": seen, "must_not": unasked}}


def owned(viewer: str | None) -> Json:
    return {"match_all": {}} if viewer is None else _term(owner=viewer)


def matching(query: tree.Query, viewer: str | None, possible: bool) -> Json:
    """A tag scores 256 − τ, an OR its best part, and an AND the sum. Written words score 0."""
    match query:
        case tree.Tag(key):
            field = "ranks" if possible else "confident"
            ranked = {"rank_feature": {"field": f"{field}.{feature(key)}", "linear": {}}}
            hidden = {"bool": {"filter": _term(private=key), "must_not": owned(viewer)}}
            return ranked if viewer is None else {"bool": {"must": ranked, "must_not": hidden}}
        case tree.Written(terms):
            every = [_having(term, viewer) for term in terms]
            return {"bool": {"filter": every}}
        case tree.Photos(confidences):
            return {"terms": {"id": list(confidences)}}
        case tree.Fallback(tags, photos):
            return matching(tree.Or((tags, photos)), viewer, possible)
        case tree.Owner(name):
            return _term(owner_folded=fold(name))
        case tree.Batch(batch):
            return _term(batch=batch)
        case tree.Taken(start, end):
            bounds = {"gte": start or datetime.min, "lt": end}
            dates = {name: at.isoformat(timespec="seconds") for name, at in bounds.items() if at}
            return {"range": {"taken": dates}}
        case tree.Untagged():
            return _term(untagged=True)
        case tree.Missing():
            return _term(missing=True)
        case tree.Rating(least, most):
            return {"range": {"rating": {"gte": least, "lte": most}}}
        case tree.Not(part):
            return {"bool": {"must_not": matching(part, viewer, possible=False)}}
        case tree.And(parts):
            return {"bool": {"must": [matching(part, viewer, possible) for part in parts]}}
        case tree.Or(parts):
            queries = [matching(part, viewer, possible) for part in parts]
            return {"dis_max": {"queries": queries}} if queries else NOTHING


def _having(term: str, viewer: str | None) -> Json:
    private = {"bool": {"filter": [_term(private_terms=term), owned(viewer)]}}
    return {"bool": {"should": [_term(terms=term), private]}}


def _term(**field: str | int) -> Json:
    return {"term": field}
