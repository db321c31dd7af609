"""Why a photo is among a query's results."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from more_itertools import unique_everseen

from indexer.access.lookups import Lookups
from indexer.access.records import Explanation, Look, MatchedFact, Reason
from indexer.catalog import details, rankings, statements
from indexer.query.tree import And, Fallback, Or, Photos, Query, Tag, Written
from indexer.search.facts import Fact, facts_of
from indexer.search.interface import SearchRequest
from tagger.ranking import relevance


def explain(lookups: Lookups, request: SearchRequest, id: int) -> Explanation | None:
    """The engine says which parts of the query match, so the reasons are those of the results."""
    with lookups.catalog.reading() as connection:
        row = lookups.row(connection, id)
        tags = rankings.load(connection, [id]).get(id, rankings.EMPTY).tags
        said = statements.load(connection, [id])[id]
        about = lookups.details_seen(row, details.load(connection, [id])[id])
    only = Photos({id: 1.0})
    alone = replace(request, query=And((request.query, only)))
    if not (hits := lookups.ask(lambda engine: engine.search(alone)).hits):
        return None
    parts = list(_parts(request.query))
    counts = lookups.ask(lambda engine: engine.counts(alone, parts))
    matched = [part for part, count in zip(parts, counts, strict=True) if count]
    causes = list(_causes(request.query, matched))

    keys = {cause.key for cause in causes if isinstance(cause, Tag)}
    names = lookups.speller.names(keys)
    ranked = [(rank, tag.key) for rank, tag in enumerate(tags, 1) if tag.key in keys]
    facts = facts_of(about, row.taken, said)
    return Explanation(
        tags=[
            Reason(names[key], rank, len(tags), relevance(rank, len(tags)))
            for rank, key in unique_everseen(ranked, lambda each: names[each[1]])
        ],
        facts=[
            MatchedFact(fact.kind, fact.text)
            for fact in facts
            # A tag that is cited for its rank need not be cited for its words.
            if _says_any(fact, causes)
            and not (fact.kind == "keyword" and fact.text in names.values())
        ],
        looks=[
            Look(cause.phrase or None, cause.like, cause.confidences[id])
            for cause in causes
            if isinstance(cause, Photos)
        ],
        score=hits[0].score,
        alternatives=any(_tagged_sides(part, matched) > 1 for part in matched),
    )


def _inner(query: Query) -> Sequence[Query]:
    match query:
        case And(parts) | Or(parts):
            return parts
        case Fallback(tags, photos):
            return tags, photos
    return ()


def _parts(query: Query) -> Iterator[Query]:
    yield query
    for part in _inner(query):
        yield from _parts(part)


def _causes(query: Query, matched: Sequence[Query]) -> Iterator[Query]:
    """The single things that make it match. A side of an OR counts only if all of it matches."""
    if query not in matched:
        return
    if isinstance(query, Tag | Written | Photos):
        yield query
    inner = [query.tags] if isinstance(query, Fallback) and query.tags in matched else _inner(query)
    for part in inner:
        yield from _causes(part, matched)


def _tagged_sides(query: Query, matched: Sequence[Query]) -> int:
    sides = query.parts if isinstance(query, Or) else ()
    return sum(any(isinstance(each, Tag) for each in _causes(side, matched)) for side in sides)


def _says_any(fact: Fact, causes: Sequence[Query]) -> bool:
    return any(isinstance(each, Written) and fact.terms.issuperset(each.terms) for each in causes)
