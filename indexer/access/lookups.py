"""What a query needs to know of a library, as far as one viewer may see it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache

from indexer.access.likeness import Likeness
from indexer.access.spelling import Speller
from indexer.access.viewing import Viewing
from indexer.errors import Unavailable
from indexer.library import Library
from indexer.query.tree import Query
from indexer.search.interface import IndexMissing, SearchEngine, SearchRequest
from indexer.search_index import Answer


class Lookups(Viewing):
    """It remembers its answers, so it serves one request."""

    def __init__(self, library: Library, viewer: str | None) -> None:
        super().__init__(library, viewer)
        self.speller, likeness = Speller(library, viewer), Likeness(library, viewer)
        self._keys: dict[str, Sequence[str]] = {}
        self._counts: list[tuple[Sequence[Query], Sequence[int]]] = []
        self._showing, self._similar = cache(likeness.showing), cache(likeness.similar)
        self._together = cache(likeness.showing_together)
        self._require_index = cache(lambda: library.index.require())

    def ask(self, question: Callable[[SearchEngine], Answer]) -> Answer:
        library, index = self.library, self.library.index
        try:
            self._require_index()
            return question(library.engine)
        except IndexMissing:
            if library.is_writable():
                return index.mend(question)
            return question(index.fill(library.stand_in))

    def tag_keys(self, names: Collection[str]) -> Mapping[str, Sequence[str]]:
        if new := set(names) - self._keys.keys():
            self._keys |= self.speller.keys_of(new)
        return self._keys

    def longer_tags(self, words: Collection[str]) -> Mapping[str, Sequence[str]]:
        return self.speller.longer_tags(words)

    def tag_names(self, keys: Collection[str]) -> Mapping[str, str]:
        return self.speller.names(keys)

    def counts(self, queries: Sequence[Query]) -> Sequence[int]:
        for asked, counts in self._counts:
            if asked == queries:
                return counts
        counts = self.ask(lambda engine: engine.counts(SearchRequest(viewer=self.viewer), queries))
        self._counts.append((queries, counts))
        return counts

    def text_matches(self, phrase: str, possible: bool) -> Mapping[int, float]:
        return self._showing(phrase, possible=possible)

    def shown_together(self, keys: Sequence[str]) -> Mapping[int, float]:
        # Tags answer even where the model is missing, or busy.
        with suppress(Unavailable):
            return self._together(tuple(keys))
        return {}

    def similar_photos(self, photo: int, possible: bool) -> Mapping[int, float]:
        return self._similar(photo, possible=possible)
