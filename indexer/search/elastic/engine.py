"""The search engine's interface, answered by a server."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from more_itertools import chunked, constrained_batches

from indexer.query import tree
from indexer.query.syntax import MAX_SIZE
from indexer.search import ordering
from indexer.search.elastic import Json, bulk, counting, sorting
from indexer.search.elastic.indexes import Indexes, filling
from indexer.search.elastic.matching import owned, visible
from indexer.search.elastic.server import Server
from indexer.search.interface import (
    Change,
    Facets,
    Hit,
    IndexMissing,
    Page,
    SearchRequest,
    SearchUnavailable,
    TagCount,
)

# The servers return 10,000 hits a request at most.
WINDOW = 5000


class ElasticEngine:
    def __init__(
        self,
        url: str,
        index: str,
        *,
        library: str | None = None,
        api_key: str | None = None,
        ca_certs: Path | None = None,
    ) -> None:
        self.server = Server(url, api_key, ca_certs)
        self.indexes = Indexes(self.server, index, library)

    def search(self, request: SearchRequest) -> Page:
        after = ordering.read_cursor(request)
        found: list[tuple[int, Hit]] = []
        while True:
            size = min(WINDOW, request.limit + 1 - len(found))
            answer = self._ask(sorting.search_body(request, after, size), request.viewer)["hits"]
            found += [sorting.read_hit(request, hit) for hit in answer["hits"]]
            if len(answer["hits"]) < size or len(found) > request.limit:
                return ordering.make_page(request, found, answer["total"]["value"])
            after = ordering.Position(found[-1][0], found[-1][1].id)

    def facets(self, request: SearchRequest, limit: int = 20) -> Facets:
        answer = self._ask(counting.facets_body(request, limit), request.viewer)
        asked = set(tree.wanted_tags(request.query))
        related = [tag for tag in counting.read_tags(answer) if tag.key not in asked]
        return Facets(related[:limit], counting.read_years(answer))

    def counts(self, request: SearchRequest, queries: Sequence[tree.Query]) -> list[int]:
        batches = constrained_batches(queries, MAX_SIZE, get_len=tree.size, strict=False)
        answers = (
            self._ask(counting.counts_body(request, some), request.viewer) for some in batches
        )
        return [count for answer in answers for count in counting.read_counts(answer)]

    def tag_counts(self, viewer: str | None, prefix: str = "", limit: int = 20) -> list[TagCount]:
        answer = self._ask(counting.tag_counts_body(viewer, prefix, limit), viewer)
        return counting.read_tags(answer)[:limit]

    def versions(self) -> Iterator[tuple[int, int]]:
        query = visible(None)
        body = {"query": query, "sort": ["id"], "size": WINDOW, "version": True, "_source": False}
        while hits := self._ask(body, None)["hits"]["hits"]:
            yield from ((hit["sort"][0], hit["_version"]) for hit in hits)
            body["search_after"] = hits[-1]["sort"]

    def write(self, changes: Iterable[Change]) -> None:
        for chunk in chunked(changes, bulk.CHUNK):
            items = bulk.lines(chunk)
            # The new index comes first. If it is swapped in meanwhile, it is then the live one.
            if self.indexes.behind(self.indexes.next):
                with suppress(IndexMissing):
                    bulk.send(self.server, self.indexes.next, items, refresh=True)
            try:
                bulk.send(self.server, self.indexes.live, items, refresh=True)
            except IndexMissing:
                # A swap may have deleted the old index under this write.
                bulk.send(self.server, self.indexes.live, items, refresh=True)

    def rebuild(self, read_all: Callable[[], Iterable[Change]]) -> None:
        new = self.indexes.start_next()
        try:
            for chunk in chunked(read_all(), bulk.CHUNK):
                bulk.send(self.server, filling(new), bulk.lines(chunk), refresh=False)
            self.indexes.swap_in(new)
        except SearchUnavailable:
            # All is well if another rebuild of the same index has finished first.
            if self.indexes.behind(self.indexes.live) != new:
                raise

    def released(self) -> "ElasticEngine":
        if not self.indexes.behind(self.indexes.released):
            raise IndexMissing
        if not self.indexes.has_script():
            self.indexes.store_scripts()
        return _Released(self)

    def ready(self) -> bool:
        return self.indexes.ready()

    def ping(self) -> None:
        self.indexes.check()

    def drop(self) -> None:
        self.indexes.delete_all()

    def _ask(self, body: Json, viewer: str | None) -> Any:
        return self._search(self.indexes.live, body)

    def _search(self, alias: str, body: Json) -> Any:
        path = f"/{alias}/_search?allow_partial_search_results=false"
        try:
            return self.server.call("POST", path, body)
        except SearchUnavailable as error:
            if error.__cause__:
                raise
            # The server did answer, and a swap may have deleted the old index under this search.
            return self.server.call("POST", path, body)


class _Released(ElasticEngine):
    """That index cannot tell private words from common ones, so it shows nobody else's photos."""

    def __init__(self, engine: ElasticEngine) -> None:
        self.server, self.indexes = engine.server, engine.indexes

    def _ask(self, body: Json, viewer: str | None) -> Any:
        own = {"bool": {"must": body["query"], "filter": owned(viewer)}}
        return self._search(self.indexes.released, body | {"query": own})
