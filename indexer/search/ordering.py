"""The order of results, in whole numbers, so that both engines agree to the last bit.

A photo with n tags earns 1 − τ·n points for a tag at rank τ. Its score, the sum of −τ + 1/n,
is its points divided by n. Results are ordered by a falling integer key, and then by rising id.
"""

import re
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from indexer.query.syntax import QueryError
from indexer.query.tree import And, Fallback, Or, Photos, Query, Tag, Written, is_graded
from indexer.search.interface import Hit, Page, SearchRequest, Sort
from tagger.ranking import MAX_TAGS

# What one side of an OR scores on a photo that does not match it: less than any tag does.
# Written words score the same there, and differ by their confidence.
ABSENT = -(MAX_TAGS + 1)
# Confidence counts to four decimals.
CERTAIN = 10_000
CONFIDENCE_BITS = 14
# Two scores with n up to 255 are equal, or differ by more than 2⁻¹⁶.
FRACTION_BITS = 16
SCORE_BITS = 32
UNDATED = -(1 << 40)

_EPOCH = datetime(1970, 1, 1)


class Position(NamedTuple):
    key: int
    id: int


def confidence_steps(confidence: float) -> int:
    return round(confidence * CERTAIN) if 0 < confidence < 1 else CERTAIN * int(confidence >= 1)


def seconds(taken: datetime | None) -> int:
    """The wall clock as seconds since 1970."""
    if taken is None:
        return UNDATED
    return (taken.replace(tzinfo=None) - _EPOCH) // timedelta(seconds=1)


def scored_part(query: Query, *, optional: bool = False) -> Query | None:
    """The query without its filters and exclusions, which choose photos and never score.

    Written words are a filter too, unless they are `optional`: an alternative to something scored.
    """
    match query:
        case Tag() | Photos() | Fallback():
            return query
        case Written() if optional:
            return query
        case And(parts) | Or(parts):
            optional = optional or (isinstance(query, Or) and is_graded(query))
            scored = tuple(filter(None, (scored_part(part, optional=optional) for part in parts)))
            if scored:
                return scored[0] if len(scored) == 1 else type(query)(scored)
    return None


def fallback_score(query: Query) -> int:
    """For a photo that only the list has. It lacks every term, which is above no match of them."""
    match query:
        case Fallback(tags):
            return fallback_score(tags)
        case And(parts):
            return sum(map(fallback_score, parts))
        case Or(parts):
            return min(map(fallback_score, parts), default=ABSENT)
    return ABSENT


def sort_key(sort: Sort, points: Any, length: Any, confidence: Any) -> Any:
    """The key for relevance or confidence, of integers or of arrays. It fits in a float64."""
    score = (points << FRACTION_BITS) // length
    if sort == "relevance":
        return (score << CONFIDENCE_BITS) + confidence
    return (confidence << SCORE_BITS) + score


def make_hit(photo: int, points: int, length: int, confidence: int) -> Hit:
    return Hit(photo, points / length, confidence / CERTAIN)


def make_page(request: SearchRequest, found: list[tuple[int, Hit]], total: int) -> Page:
    """A page from (key, hit) pairs. One more than the limit shows that another page follows."""
    hits = [hit for _, hit in found[: request.limit]]
    if not hits or len(found) == len(hits):
        return Page(hits, total, None)
    key, last = found[len(hits) - 1]
    return Page(hits, total, f"{request.sort[0]}{key}_{last.id}")


def read_cursor(request: SearchRequest) -> Position | None:
    if not request.cursor:
        return None
    found = re.fullmatch(rf"{request.sort[0]}(-?[0-9]{{1,15}})_([0-9]{{1,18}})", request.cursor)
    if not found:
        raise QueryError("This cursor does not belong to this search. Start from the first page.")
    return Position(int(found[1]), int(found[2]))
