"""Which photos a request finds, as a query for the server."""

from datetime import datetime

from elasticsearch.dsl import Q, Query

from indexer.query import tree
from indexer.search.elastic.documents import feature
from indexer.search.folding import fold


def visible(viewer: str | None) -> Query:
    """Tombstones have no owner and are not shared, so nobody sees them."""
    if viewer is None:
        return Q("term", removed=False)
    return Q("bool", should=[Q("term", shared=True), Q("term", owner=viewer)])


def matching(query: tree.Query, possible: bool) -> Query:
    """A tag scores 256 − τ, an OR its best part, and an AND the sum."""
    match query:
        case tree.Tag(key):
            field = "ranks" if possible else "confident"
            return Q("rank_feature", field=f"{field}.{feature(key)}", linear={})
        case tree.Photos(confidences):
            return Q("terms", id=list(confidences))
        case tree.Owner(name):
            return Q("term", owner_folded=fold(name))
        case tree.Batch(batch):
            return Q("term", batch=batch)
        case tree.Taken(start, end):
            bounds = {"gte": start or datetime.min, "lt": end}
            dates = {name: at.isoformat(timespec="seconds") for name, at in bounds.items() if at}
            return Q("range", taken=dates)
        case tree.Untagged():
            return Q("term", untagged=True)
        case tree.Not(part):
            return Q("bool", must_not=[matching(part, possible=False)])
        case tree.And(parts):
            return Q("bool", must=[matching(part, possible) for part in parts])
        case tree.Or(parts):
            queries = [matching(part, possible) for part in parts]
            return Q("dis_max", queries=queries) if queries else Q("match_none")
