"""Finding photos."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from more_itertools import unique_everseen

from indexer.access import completing
from indexer.access.explaining import explain
from indexer.access.lookups import Lookups
from indexer.access.records import (
    Completion,
    Count,
    Explanation,
    Facets,
    Hit,
    Results,
    Sort,
)
from indexer.access.respelling import respell
from indexer.access.viewing import Viewing
from indexer.catalog import progress, visible
from indexer.catalog.jobs import Stage
from indexer.errors import Refused, Unavailable
from indexer.query import Resolved, quote, resolve
from indexer.query.tree import And, Not, Owner, Query, wants_missing
from indexer.search.interface import Page, SearchRequest
from tagger.words.normal_forms import normal_form
from tagger.words.restraint import FILLER
from tagger.words.vocabulary import twins

# Of one query, for an edit of them all.
MAX_IDS = 100_000
_PAGE_OF_ALL = 2000
_CHIPS = 20
_NEARLY_ALL = 0.9
# A possible match is offered unasked from this confidence on.
_PLAUSIBLE = 0.25


class Searcher(Viewing):
    def read(self, query: str, *, possible: bool = False) -> "Search":
        """For several questions about one query, which is then read only once."""
        return Search(Lookups(self.library, self.viewer), query, possible)

    def resolve(self, query: str, *, possible: bool = False, facts: bool = True) -> Resolved:
        """Without `facts`, bare words are only tags or phrases, for an index that has no more."""
        return resolve(query, Lookups(self.library, self.viewer), possible=possible, facts=facts)

    def search(
        self,
        query: str,
        *,
        possible: bool = False,
        sort: Sort = "relevance",
        limit: int = 50,
        cursor: str | None = None,
    ) -> Results:
        return self.read(query, possible=possible).results(sort, limit, cursor)

    def search_all(
        self, query: str, *, possible: bool = False, sort: Sort = "relevance", limit: int = 0
    ) -> Iterator[Results]:
        """Page after page, up to `limit` photos in all. 0 is no limit."""
        search, cursor, left = self.read(query, possible=possible), None, limit or float("inf")
        while left:
            size = int(min(left, _PAGE_OF_ALL))
            results = search.results(sort, size, cursor)
            yield results
            cursor = results.cursor
            left = left - size if cursor else 0

    def match(self, query: Query, *, possible: bool, sort: Sort, limit: int) -> Results:
        """The first page for a query that needs no parsing."""
        request = SearchRequest(query, self.viewer, possible, sort, limit)
        page = Lookups(self.library, self.viewer).ask(lambda engine: engine.search(request))
        return Results(_hits(self, query, page), page.total, None, [], None)

    def facets(self, query: str, *, possible: bool = False) -> Facets:
        return self.read(query, possible=possible).facets()

    def explain(self, query: str, photo_id: int, *, possible: bool = False) -> Explanation | None:
        """None if the photo is not among the results."""
        search = self.read(query, possible=possible)
        return explain(search.lookups, search.request, photo_id)

    def complete(self, prefix: str, limit: int = 10) -> list[Count]:
        """The tags that begin so, with the number of photos that have each."""
        return completing.tags(Lookups(self.library, self.viewer), prefix, limit)

    def complete_query(self, before: str, prefix: str, limit: int = 10) -> list[Completion]:
        return completing.queries(self.library, self.viewer, before, prefix, limit)

    def leading(self, limit: int) -> list[Count]:
        search = self.read("")
        commonest = search.lookups.ask(lambda engine: engine.tag_counts(self.viewer, "", 2 * limit))
        keys = sorted((key for key, _ in commonest), key=lambda key: twins(key)[0] in FILLER)
        return search.counted(keys, limit)

    def waiting(self) -> tuple[int, bool]:
        """How many of the viewer's photos have no tags yet, and whether results are to come."""
        with self.catalog.reading() as connection:
            untagged = progress.count_untagged(connection, self.viewer)
            unindexed = progress.count_for(connection, self.viewer).get(Stage.INDEX)
        return untagged, bool(untagged or unindexed)


class Search:
    """One query of one viewer."""

    def __init__(self, lookups: Lookups, text: str, possible: bool) -> None:
        self.lookups, self._text = lookups, text
        self.resolved = resolve(text, lookups, possible=possible)
        self.request = SearchRequest(self.resolved.query, lookups.viewer, possible)

    def results(self, sort: Sort, limit: int, cursor: str | None = None) -> Results:
        resolved = self.resolved
        page = self._page(replace(self.request, sort=sort, limit=limit, cursor=cursor))
        misspelled = resolved.unknown and cursor is None
        return Results(
            hits=_hits(self.lookups, resolved.query, page),
            total=page.total,
            cursor=page.cursor,
            free_text=list(resolved.free_text),
            did_you_mean=respell(self.lookups, self._text, resolved) if misspelled else None,
            graded=resolved.graded,
        )

    def closest(self, limit: int) -> list[Hit]:
        """The likeliest of the possible matches that the results lack, if any are plausible."""
        # The results stand even where the model is missing, or busy.
        with suppress(Unavailable, Refused):
            wider = resolve(self._text, self.lookups, possible=True).query
            others = And((wider, Not(self.resolved.query)))
            page = self._page(SearchRequest(others, self.request.viewer, True, "confidence", limit))
            return [hit for hit in _hits(self.lookups, wider, page) if hit.confidence >= _PLAUSIBLE]
        return []

    def own_ids(self) -> list[int]:
        """Those of all the results that the viewer may change."""
        viewer, query = self.request.viewer, self.resolved.query
        own = query if viewer is None else And((query, Owner(viewer)))
        page = self._page(replace(self.request, query=own, sort="date", limit=MAX_IDS))
        if page.cursor:
            raise Refused(f"At most {MAX_IDS:,} photos can be selected. Narrow the search.")
        ids = [hit.id for hit in page.hits]
        with self.lookups.catalog.reading() as connection:
            still = visible.own_among(connection, viewer, ids, _standings(query))
        return [id for id in ids if id in still]

    def facets(self, limit: int = 20) -> Facets:
        tags, years = self.lookups.ask(lambda engine: engine.facets(self.request, limit))
        related = self.counted([key for key, _ in tags], limit)
        return Facets(related, [Count(str(year), count) for year, count in years])

    def chips(self, total: int) -> tuple[list[Completion], list[Completion]]:
        """The tags and the years that narrow the `total` of results, each with its query."""

        def narrowing(counts: list[Count], field: str) -> list[Completion]:
            start = f"{self.resolved.term} AND {field}" if self.resolved.term else field
            fewer = (each for each in counts if each.count < total)
            return [Completion(each.name, each.count, start + quote(each.name)) for each in fewer]

        def tells_little(chip: Completion) -> bool:
            return chip.count > _NEARLY_ALL * total or normal_form(chip.name) in FILLER

        facets = self.facets(2 * _CHIPS) if total > 1 else Facets([], [])
        tags = sorted(narrowing(facets.tags, ""), key=tells_little)
        return tags[:_CHIPS], narrowing(facets.years, "taken:")

    def counted(self, keys: list[str], limit: int) -> list[Count]:
        """These tags, each with the number of photos that a search for it finds in the results."""
        # Of "outside" and "outdoors", only the commoner is worth offering.
        distinct = list(unique_everseen(keys, lambda key: twins(key)[0]))
        names = list(self.lookups.speller.known(distinct).values())[:limit]
        self.lookups.tag_keys([*names, *map(quote, names)])
        queries = [resolve(quote(name), self.lookups).query for name in names]
        counts = self.lookups.ask(lambda engine: engine.counts(self.request, queries))
        return sorted(map(Count, names, counts), key=lambda tag: -tag.count)

    def subjects(self) -> list[str]:
        """The tags that it asks for, which can be confirmed, rejected and reviewed."""
        return list(self.lookups.speller.known(self.resolved.tags).values())

    def _page(self, request: SearchRequest) -> Page:
        return self.lookups.ask(lambda engine: engine.search(request))


def _hits(viewing: Viewing, query: Query, page: Page) -> list[Hit]:
    """The index may lag, so the catalog has the last word on who sees a photo."""
    with viewing.catalog.reading() as connection:
        rows = viewing.rows(connection, [hit.id for hit in page.hits])
    standings = _standings(query)
    return [
        Hit(viewing.record(rows[id]), score, confidence)
        for id, score, confidence in page.hits
        if id in rows and rows[id].standing in standings
    ]


def _standings(query: Query) -> tuple[str, ...]:
    return ("listed", "missing") if wants_missing(query) else ("listed",)
