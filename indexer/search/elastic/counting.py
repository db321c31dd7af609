"""Facets and autocomplete, as aggregations."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import MAXYEAR

from indexer.query.tree import EVERYTHING, And, Or, Query, wanted_tags
from indexer.search.elastic import Json
from indexer.search.elastic.documents import LABEL_SEPARATOR
from indexer.search.elastic.matching import NOTHING, matching, owned, visible
from indexer.search.folding import fold, fold_whole
from indexer.search.interface import SearchRequest, TagCount, YearCount

# The servers refuse a pattern of over 1,000 characters. No tag is near as long.
_LONGEST_PATTERN = 1000
# Each shard and each field reports this many more tags than are asked for, so that few are missing
# from the sums.
_SPARE = 1000


def facets_body(request: SearchRequest, limit: int) -> Json:
    # The tags that were asked for are counted too, and left out afterwards.
    tags = _commonest(request.viewer, limit + len(set(wanted_tags(request.query))))
    years = {"terms": {"field": "year", "size": MAXYEAR, "order": {"_key": "desc"}}}
    found = matching(request.query, request.viewer, request.possible)
    return _body([visible(request.viewer, request.query), found], **tags, years=years)


def counts_body(request: SearchRequest, queries: Sequence[Query]) -> Json:
    def finding(query: Query) -> Json:
        return matching(query, request.viewer, request.possible)

    each = [
        {"bool": {"filter": [visible(request.viewer, And((request.query, query))), finding(query)]}}
        for query in queries
    ]
    # Without either, the server would go through every photo.
    among = Or(tuple(queries)) if request.query == EVERYTHING else request.query
    return _body([finding(among)], each={"filters": {"filters": each}})


def read_counts(answer: Json) -> list[int]:
    return [bucket["doc_count"] for bucket in answer["aggregations"]["each"]["buckets"]]


def tag_counts_body(viewer: str | None, prefix: str, limit: int) -> Json:
    if not fold(prefix):
        return _body([visible(viewer)], **_commonest(viewer, limit))
    starts = [fold(prefix), fold_whole(prefix) + LABEL_SEPARATOR]
    pattern = "({}|{}).*".format(*(re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", s) for s in starts))
    if len(pattern) > _LONGEST_PATTERN:
        return _body([NOTHING], **_commonest(viewer, limit))
    having = [
        {"prefix": {field: start}} for field in ("labels", "private_labels") for start in starts
    ]
    filters = [visible(viewer), {"bool": {"should": having}}]
    return _body(filters, **_commonest(viewer, limit, include=pattern))


def read_tags(answer: Json) -> list[TagCount]:
    counts: Counter[str] = Counter()
    for part in (answer["aggregations"], answer["aggregations"]["own"]):
        counts.update({bucket["key"]: bucket["doc_count"] for bucket in part["tags"]["buckets"]})
    return [
        TagCount(label.partition(LABEL_SEPARATOR)[2], counts[label])
        for label in sorted(counts, key=lambda label: (-counts[label], label))
    ]


def read_years(answer: Json) -> list[YearCount]:
    buckets = answer["aggregations"]["years"]["buckets"]
    return [YearCount(bucket["key"], bucket["doc_count"]) for bucket in buckets]


def _commonest(viewer: str | None, limit: int, **options: str) -> dict[str, Json]:
    """Private tags are counted apart, on the viewer's own photos."""
    common, private = (
        {"terms": {"field": field, "size": limit + _SPARE, "shard_size": limit + _SPARE, **options}}
        for field in ("labels", "private_labels")
    )
    return {"tags": common, "own": {"filter": owned(viewer), "aggs": {"tags": private}}}


def _body(filters: list[Json], **aggregations: Json) -> Json:
    query = {"bool": {"filter": filters}}
    return {"query": query, "size": 0, "track_total_hits": False, "aggs": aggregations}
