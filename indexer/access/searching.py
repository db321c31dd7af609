"""Finding photos."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from more_itertools import unique_everseen

from indexer.access.likeness import Likeness
from indexer.access.records import Count, Facets, Hit, Reason, Results, Sort
from indexer.access.spelling import Speller
from indexer.access.viewing import Viewing
from indexer.catalog import rankings, spellings
from indexer.errors import Unavailable
from indexer.library import Library
from indexer.query import Resolved, quote, resolve
from indexer.query.tree import Query, is_graded, wanted_tags
from indexer.search.interface import IndexMissing, Page, SearchEngine, SearchRequest, TagCount
from tagger.ranking import relevance
from tagger.words.normal_forms import normal_form
from tagger.words.vocabulary import twins

Answer = TypeVar("Answer")

_PAGE_OF_ALL = 2000
_SPELLING_CANDIDATES = 3000
# With so many photos that have all of a query's tags, the text model is not asked for more.
_ENOUGH_BY_TAGS = 100


class Searcher(Viewing):
    def __init__(self, library: Library, viewer: str | None) -> None:
        super().__init__(library, viewer)
        self._speller = Speller(library, viewer)

    def search(
        self,
        query: str,
        *,
        possible: bool = False,
        sort: Sort = "relevance",
        limit: int = 50,
        cursor: str | None = None,
    ) -> Results:
        resolved = resolve(query, _Lookups(self, possible))
        page = self._page(SearchRequest(resolved.query, self.viewer, possible, sort, limit, cursor))
        misspelled = resolved.free_text and cursor is None
        return Results(
            hits=self._hits(page),
            total=page.total,
            cursor=page.cursor,
            free_text=list(resolved.free_text),
            did_you_mean=self._respell(query, resolved.free_text, page) if misspelled else None,
            graded=is_graded(resolved.query),
        )

    def search_all(
        self, query: str, *, possible: bool = False, sort: Sort = "relevance", limit: int = 0
    ) -> Iterator[Results]:
        """Page after page, up to `limit` photos in all. 0 is no limit."""
        cursor, left = None, limit or float("inf")
        while left:
            size = int(min(left, _PAGE_OF_ALL))
            results = self.search(query, possible=possible, sort=sort, limit=size, cursor=cursor)
            yield results
            cursor = results.cursor
            left = left - size if cursor else 0

    def resolve(self, query: str, *, possible: bool = False, facts: bool = True) -> Resolved:
        """Without `facts`, bare words are only tags or phrases, for an index that has no more."""
        return resolve(query, _Lookups(self, possible))

    def match(self, query: Query, *, possible: bool, sort: Sort, limit: int) -> Results:
        """The first page for a query that needs no parsing."""
        page = self._page(SearchRequest(query, self.viewer, possible, sort, limit))
        return Results(self._hits(page), page.total, None, [], None)

    def facets(self, query: str, *, possible: bool = False) -> Facets:
        resolved = resolve(query, _Lookups(self, possible))
        request = SearchRequest(resolved.query, self.viewer, possible)
        tags, years = self._ask(lambda engine: engine.facets(request))
        return Facets(self._distinct(tags), [Count(str(year), count) for year, count in years])

    def complete(self, prefix: str, limit: int = 10) -> list[Count]:
        return self._named(self._ask(lambda engine: engine.tag_counts(self.viewer, prefix, limit)))

    def leading(self, limit: int) -> list[Count]:
        commonest = self._ask(lambda engine: engine.tag_counts(self.viewer, "", 2 * limit))
        return self._distinct(commonest)[:limit]

    def explain(self, query: str, photo_id: int) -> list[Reason]:
        with self.catalog.reading() as connection:
            row, lists = self.row(connection, photo_id), rankings.load(connection, [photo_id])
            hidden = self.hidden_tags(connection, [row], lists)[photo_id]
        tags = lists.get(photo_id, rankings.EMPTY).tags
        wanted = set(wanted_tags(resolve(query, _TagLookups(self)).query)) - hidden
        names = self._speller.names(wanted)
        return [
            Reason(names[tag.key], rank, len(tags), relevance(rank, len(tags)))
            for rank, tag in enumerate(tags, 1)
            if tag.key in wanted
        ]

    def _page(self, request: SearchRequest) -> Page:
        return self._ask(lambda engine: engine.search(request))

    def _ask(self, question: Callable[[SearchEngine], Answer]) -> Answer:
        library, index = self.library, self.library.index
        try:
            index.require()
            return question(library.engine)
        except IndexMissing:
            return question(index.mend() if library.is_writable() else index.fill(library.stand_in))

    def _hits(self, page: Page) -> list[Hit]:
        """The index may lag, so the catalog has the last word on who sees a photo."""
        with self.catalog.reading() as connection:
            rows = self.rows(connection, [hit.id for hit in page.hits])
        return [
            Hit(self.record(rows[id]), score, confidence)
            for id, score, confidence in page.hits
            if id in rows and rows[id].standing == "listed"
        ]

    def _named(self, counts: Sequence[TagCount]) -> list[Count]:
        names = self._known_names(counts)
        return [Count(names[key], count) for key, count in counts if key in names]

    def _distinct(self, counts: Sequence[TagCount]) -> list[Count]:
        """Of "outside" and "outdoors", only the commoner is worth offering."""
        return self._named(list(unique_everseen(counts, lambda tag: twins(tag.key)[0])))

    def _known_names(self, counts: Sequence[TagCount]) -> dict[str, str]:
        with self.catalog.reading() as connection:
            return spellings.known_to(connection, self.viewer, [key for key, _ in counts])

    def _respell(self, query: str, phrases: Sequence[str], page: Page) -> str | None:
        """The query with near misses of tags put right. A phrase that found photos stays whole."""
        known = self._ask(lambda engine: engine.tag_counts(self.viewer, "", _SPELLING_CANDIDATES))
        known = [TagCount(twin, count) for key, count in known for twin in twins(key)]
        names = self._known_names(known)
        keys = [key for key, _ in known if key in names]
        better = query
        for phrase in phrases:
            parts = [phrase] if page.total or _closest(phrase, keys) else phrase.split()
            for part in parts:
                if not self._speller.keys(part) and (key := _closest(part, keys)):
                    better = _replace(better, part, quote(names[key]))
        return better if better != query else None


def _closest(text: str, keys: Iterable[str]) -> str | None:
    """The commonest tag within a typing slip or two, if there is one."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extractOne

    key = normal_form(text)
    slips = 0 if len(key) < 3 else 1 if len(key) < 7 else 2
    found = extractOne(key, keys, scorer=OSA.distance, score_cutoff=slips)
    return found[0] if found else None


def _replace(query: str, old: str, new: str) -> str:
    words = r"\s+".join(map(re.escape, old.split()))
    return re.sub(rf'"{words}"|(?<![\w:]){words}(?![\w:])', lambda _: new, query, count=1)


class _TagLookups:
    """Finds the tags of a query, and does not trouble the models with the rest."""

    def __init__(self, viewing: Viewing) -> None:
        self._speller = Speller(viewing.library, viewing.viewer)

    def tag_keys(self, name: str) -> Sequence[str]:
        return self._speller.keys(name)

    def text_matches(self, phrase: str) -> Mapping[int, float]:
        return {}

    def missed_by(self, tags: Query, keys: Sequence[str]) -> Mapping[int, float]:
        return {}

    def similar_photos(self, photo: int) -> Mapping[int, float]:
        return {}


class _Lookups(_TagLookups):
    def __init__(self, searcher: Searcher, possible: bool) -> None:
        super().__init__(searcher)
        self._searcher, self._possible = searcher, possible
        self._likeness = Likeness(searcher.library, searcher.viewer)

    def text_matches(self, phrase: str) -> Mapping[int, float]:
        return self._likeness.showing(phrase, possible=self._possible)

    def missed_by(self, tags: Query, keys: Sequence[str]) -> Mapping[int, float]:
        found = self._searcher.match(tags, possible=False, sort="date", limit=1).total
        if found < _ENOUGH_BY_TAGS:
            # Tags answer even where the model is missing, or busy.
            with suppress(Unavailable):
                return self._likeness.showing_together(keys)
        return {}

    def similar_photos(self, photo: int) -> Mapping[int, float]:
        return self._likeness.similar(photo, possible=self._possible)
