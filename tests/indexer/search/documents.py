"""Short ways to write photos and searches."""

from indexer.query.tree import EVERYTHING, Tag
from indexer.search.interface import Document, SearchRequest
from tagger.ranking import RankedTag, Ranking


def photo(id, *tags, version=1, owner="ann", batch=1, shared=False, taken=None, private=(), **more):
    """A tag is a key that the owner typed, or an inferred (key, confidence)."""
    ranked = [
        RankedTag(tag, 1.0, "owner") if isinstance(tag, str) else RankedTag(*tag, "visual")
        for tag in tags
    ]
    ranking = Ranking(ranked, {}, [], [])
    return Document(id, version, owner, batch, shared, taken, ranking, frozenset(private), **more)


def request(query=EVERYTHING, **options):
    return SearchRequest(Tag(query) if isinstance(query, str) else query, **options)


def found(engine, query=EVERYTHING, **options):
    return [hit.id for hit in engine.search(request(query, **options)).hits]
