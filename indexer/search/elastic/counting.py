"""Facets and autocomplete, as aggregations."""

import re
from typing import Any

from elasticsearch.dsl import A, Q

from indexer.query.tree import wanted_tags
from indexer.search.elastic.documents import LABEL_SEPARATOR, label
from indexer.search.elastic.matching import matching, visible
from indexer.search.folding import fold, fold_whole
from indexer.search.interface import SearchRequest, TagCount, YearCount

# The servers refuse a pattern of over 1,000 characters. No tag is near as long.
_LONGEST_PATTERN = 1000


def facets_body(request: SearchRequest, limit: int) -> dict[str, Any]:
    asked = sorted(map(label, wanted_tags(request.query)))
    tags = _commonest(limit + len(asked))
    years = A("terms", field="year", size=9999, order={"_key": "desc"})
    filters = [visible(request.viewer), matching(request.query, request.possible)]
    return _body(filters, tags=tags, years=years)


def tag_counts_body(viewer: str | None, prefix: str, limit: int) -> dict[str, Any]:
    if not fold(prefix):
        return _body([visible(viewer)], tags=_commonest(limit))
    starts = [fold(prefix), fold_whole(prefix) + LABEL_SEPARATOR]
    pattern = "({}|{}).*".format(*(re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", s) for s in starts))
    if len(pattern) > _LONGEST_PATTERN:
        return _body([Q("match_none")], tags=_commonest(limit))
    having = Q("bool", should=[Q("prefix", labels=start) for start in starts])
    return _body([visible(viewer), having], tags=_commonest(limit, include=pattern))


def read_tags(answer: dict[str, Any]) -> list[TagCount]:
    return [
        TagCount(bucket["key"].partition(LABEL_SEPARATOR)[2], bucket["doc_count"])
        for bucket in answer["aggregations"]["tags"]["buckets"]
    ]


def read_years(answer: dict[str, Any]) -> list[YearCount]:
    buckets = answer["aggregations"]["years"]["buckets"]
    return [YearCount(bucket["key"], bucket["doc_count"]) for bucket in buckets]


def _commonest(limit: int, **options: str) -> Any:
    # Each shard reports far more than is asked for, so that the sums over shards are complete.
    return A("terms", field="labels", size=max(limit, 1), shard_size=limit + 1000, **options)


def _body(filters: list[Any], **aggregations: Any) -> dict[str, Any]:
    return {
        "size": 0,
        "track_total_hits": False,
        "query": Q("bool", filter=filters).to_dict(),
        "aggs": {name: each.to_dict() for name, each in aggregations.items()},
    }
