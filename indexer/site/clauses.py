"""What a person typed, as a clause for the site's own index."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from more_itertools import map_reduce

from indexer.access.searching import Searcher
from indexer.access.spelling import Speller
from indexer.catalog import photos
from indexer.errors import Refused
from indexer.library import Library
from indexer.query import tree
from indexer.search.elastic import Json
from indexer.search.elastic.documents import feature
from indexer.site.documents import OBJECT, owner_mark
from tagger.ranking import MAX_TAGS

_APPROXIMATE = (
    "A clause cannot judge pictures. This one lists the items that match the phrase now, and also "
    "matches those that have all the tags among its words."
)
# Somebody on a large site has typed each of these as a tag.
_FILLERS = frozenset("a an and at by for from in is of on or some the to with".split())


class Clause(NamedTuple):
    query: Json
    exact: bool
    note: str | None


def clause_for(library: Library, text: str, *, possible: bool, owner: str | None) -> Clause:
    """`owner` is who searches, and may match their private words on their shared items."""
    query = Searcher(library, None).resolve(text, possible=possible, facts=False).query
    writer = _Writer(library, owner)
    clause = writer.write(query, possible)
    return Clause(clause, writer.exact, None if writer.exact else _APPROXIMATE)


def tag_clause(key: str, possible: bool, mark: str | None) -> Json:
    """It scores 256 − τ + 1/n, since a score cannot be negative. `mark` is the searcher's."""
    field = f"{OBJECT}.{'ranks' if possible else 'confident'}.{feature(key)}"
    ranked = {"rank_feature": {"field": field, "linear": {}}}
    own = [_term("owner", mark)] if mark else []
    hidden = {"bool": {"filter": _term("private", key), "must_not": own}}
    return {
        "function_score": {
            "query": {"bool": {"must": ranked, "must_not": hidden}},
            "field_value_factor": {"field": f"{OBJECT}.n", "modifier": "reciprocal", "missing": 1},
            "boost_mode": "sum",
        }
    }


class _Writer:
    def __init__(self, library: Library, owner: str | None) -> None:
        self._library, self.exact = library, True
        self._mark = owner and owner_mark(library, owner)

    def write(self, query: tree.Query, possible: bool) -> Json:
        match query:
            case tree.Tag(key):
                return tag_clause(key, possible, self._mark)
            case tree.Not(part):
                return {"bool": {"must_not": self.write(part, possible=False)}}
            case tree.And(parts):
                return {"bool": {"must": [self.write(part, possible) for part in parts]}}
            case tree.Or(parts):
                return _best_of([self.write(part, possible) for part in parts])
            case tree.Fallback(tags, picked):
                return _best_of([self.write(tags, possible), *self._listed(picked.confidences)])
            case tree.Photos():
                both = [*self._listed(query.confidences), *self._words(query.phrase, possible)]
                return {"bool": {"should": both}} if both else _best_of([])
        raise Refused("A clause knows only tags and phrases. Filter by the site's own fields.")

    def _listed(self, confidences: Mapping[int, float]) -> list[Json]:
        """A clause for each step of confidence. All score below a tag that leads its list."""
        self.exact = False
        with self._library.catalog.reading() as connection:
            rows = [row for row in photos.load(connection, confidences).values() if row.item]
        steps = map_reduce(rows, lambda row: round(confidences[row.id] * 50), lambda row: row.item)
        return [
            {"constant_score": {"filter": {"ids": {"values": ids}}, "boost": step * MAX_TAGS / 100}}
            for step, ids in sorted(steps.items(), reverse=True)
        ]

    def _words(self, phrase: str, possible: bool) -> list[Json]:
        speller = Speller(self._library, None)
        words = [word for word in re.findall(r"\w+", phrase) if word.lower() not in _FILLERS]
        tags = [
            tree.join(tree.Or, map(tree.any_twin, keys))
            for keys in map(speller.keys, words)
            if keys
        ]
        return [self.write(tree.join(tree.And, tags), possible)] if tags else []


def _term(field: str, value: str) -> Json:
    return {"term": {f"{OBJECT}.{field}": value}}


def _best_of(clauses: list[Json]) -> Json:
    return {"dis_max": {"queries": clauses}} if clauses else {"match_none": {}}
