"""Facets and autocomplete, as aggregations."""

import re
from datetime import MAXYEAR

from indexer.query.tree import wanted_tags
from indexer.search.elastic.documents import LABEL_SEPARATOR
from indexer.search.elastic.matching import NOTHING, matching, visible
from indexer.search.elastic.server import Json
from indexer.search.folding import fold, fold_whole
from indexer.search.interface import SearchRequest, TagCount, YearCount

# The servers refuse a pattern of over 1,000 characters. No tag is near as long.
_LONGEST_PATTERN = 1000


def facets_body(request: SearchRequest, limit: int) -> Json:
    # The tags that were asked for are counted too, and left out afterwards.
    tags = _commonest(limit + len(set(wanted_tags(request.query))))
    years = {"terms": {"field": "year", "size": MAXYEAR, "order": {"_key": "desc"}}}
    filters = [visible(request.viewer), matching(request.query, request.possible)]
    return _body(filters, tags=tags, years=years)


def tag_counts_body(viewer: str | None, prefix: str, limit: int) -> Json:
    if not fold(prefix):
        return _body([visible(viewer)], tags=_commonest(limit))
    starts = [fold(prefix), fold_whole(prefix) + LABEL_SEPARATOR]
    pattern = "({}|{}).*".format(*(re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", s) for s in starts))
    if len(pattern) > _LONGEST_PATTERN:
        return _body([NOTHING], tags=_commonest(limit))
    having = {"bool": {"should": [{"prefix": {"labels": start}} for start in starts]}}
    return _body([visible(viewer), having], tags=_commonest(limit, include=pattern))


def read_tags(answer: Json) -> list[TagCount]:
    return [
        TagCount(bucket["key"].partition(LABEL_SEPARATOR)[2], bucket["doc_count"])
        for bucket in answer["aggregations"]["tags"]["buckets"]
    ]


def read_years(answer: Json) -> list[YearCount]:
    buckets = answer["aggregations"]["years"]["buckets"]
    return [YearCount(bucket["key"], bucket["doc_count"]) for bucket in buckets]


def _commonest(limit: int, **options: str) -> Json:
    # Each shard reports far more than is asked for, so that few are missing from the sums.
    sizes = {"size": max(limit, 1), "shard_size": limit + 1000}
    return {"terms": {"field": "labels", **sizes, **options}}


def _body(filters: list[Json], **aggregations: Json) -> Json:
    query = {"bool": {"filter": filters}}
    return {"query": query, "size": 0, "track_total_hits": False, "aggs": aggregations}
