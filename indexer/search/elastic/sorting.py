"""Has the server return results in the order that `indexer.search.ordering` defines.

A float32 `_score` is too narrow for score and confidence together, so a stored script computes
the exact key. It is slow beside a posting list. So where the whole part of the score can be read
from rank features, the server sorts by that first, and runs the script only on ties.
"""

from typing import Any

from indexer.query import tree
from indexer.search import ordering
from indexer.search.elastic import Json
from indexer.search.elastic.documents import FORMAT, OFFSET, digest
from indexer.search.elastic.matching import matching, visible
from indexer.search.interface import Hit, SearchRequest

ORDER_SCRIPT = f"tagrank-order-{FORMAT}"


def search_body(request: SearchRequest, after: ordering.Position | None, size: int) -> Json:
    scored = ordering.scored_part(request.query)
    ranked, others = _split(request.query) if request.sort == "relevance" else ([], [request.query])
    key, last = after or (0, 0)

    # Each thing to sort by, with its value at the cursor.
    order: list[tuple[Any, int]] = []
    if ranked:
        order.append(("_score", max(OFFSET * len(ranked) - _rank_sum(key), 0)))
    if request.sort == "date":
        order.append(({"taken": {"order": "desc", "missing": ordering.UNDATED * 1000}}, key * 1000))
    elif scored:
        script = _script(request, request.sort)
        order.append(({"_script": {"type": "number", "script": script, "order": "desc"}}, key))
    order.append(({"id": "asc"}, last))

    must, filters = (
        [matching(part, request.viewer, request.possible) for part in parts]
        for parts in (ranked, others)
    )
    filters.append(visible(request.viewer, request.query))
    return {
        "query": {"bool": {"must": must, "filter": filters}},
        "sort": [by for by, _ in order],
        "size": size,
        "track_total_hits": True,
        "stored_fields": "_none_",
        "script_fields": {"hit": {"script": _script(request, "hit")}},
    } | ({"search_after": [value for _, value in order]} if after else {})


def read_hit(request: SearchRequest, found: Json) -> tuple[int, Hit]:
    """The sort key and the hit."""
    both, length = divmod(found["fields"]["hit"][0], 1 << 8)
    points, confidence = divmod(both, 1 << ordering.CONFIDENCE_BITS)
    if request.sort == "date":
        key = found["sort"][0] // 1000
    else:
        key = ordering.sort_key(request.sort, points, length, confidence)
    return key, ordering.make_hit(found["sort"][-1], points, length, confidence)


def _split(query: tree.Query) -> tuple[list[tree.Query], list[tree.Query]]:
    """The parts whose ranks can lead the order, and the rest.

    They can when each result has k different tags, one for each part. Then k ≤ n, so the score
    is minus their ranks plus k/n, which is above 0 and at most 1. A part that matches only by
    written words counts as the rank 256, and adds nothing to k.
    """
    parts = query.parts if isinstance(query, tree.And) else (query,)
    scored = [part for part in parts if ordering.scored_part(part)]
    choices = [
        choice for part in scored for choice in (part.parts if type(part) is tree.Or else [part])
    ]
    tags = [each for each in choices if not isinstance(each, tree.Written)]
    if all(isinstance(each, tree.Tag) for each in tags) and len(set(tags)) == len(tags):
        return scored, [part for part in parts if part not in scored]
    return [], [query]


def _rank_sum(key: int) -> int:
    score = key >> ordering.CONFIDENCE_BITS
    return -((score - 1) >> ordering.FRACTION_BITS)


def _script(request: SearchRequest, give: str) -> Json:
    query = _for_script(ordering.scored_part(request.query))
    params = {"query": query, "viewer": request.viewer, "possible": request.possible, "give": give}
    return {"id": ORDER_SCRIPT, "params": params}


def _for_script(scored: tree.Query | None) -> Json:
    match scored:
        case tree.Tag(key):
            return {"tag": int.from_bytes(digest(key))}
        case tree.Written(terms):
            return {"terms": [int.from_bytes(digest(term)) for term in terms]}
        case tree.Photos(confidences):
            steps = map(ordering.confidence_steps, confidences.values())
            return {"photos": dict(zip(map(str, confidences), steps, strict=True))}
        case tree.Fallback(tags, photos):
            score = ordering.fallback_score(scored)
            return {"first": _for_script(tags), "then": _for_script(photos), "score": score}
        case tree.Or(parts):
            return {"or": list(map(_for_script, parts))}
        case tree.And(parts):
            return {"and": list(map(_for_script, parts))}
    return {"and": []}
