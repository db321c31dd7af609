"""What both search engines take, return and promise."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, Protocol

from indexer.errors import Unavailable
from indexer.query.tree import EVERYTHING, Query
from tagger.ranking import Ranking

Sort = Literal["relevance", "confidence", "date"]


class SearchUnavailable(Unavailable):
    """The engine cannot answer now. The message is fit to show, and holds no secrets."""


class IndexMissing(SearchUnavailable):
    """The index was never built, is lost or has another format. A rebuild mends it."""

    def __init__(self) -> None:
        super().__init__("The search index is missing or out of date, and has to be rebuilt.")


@dataclass(frozen=True, slots=True)
class Document:
    id: int
    version: int
    owner: str
    batch: int
    shared: bool
    taken: datetime | None
    ranking: Ranking
    # The tags of the list that other owners can neither match nor count.
    private: frozenset[str] = frozenset()
    # The terms of what its files say: for all who see it, and for its owner alone.
    terms: frozenset[str] = frozenset()
    private_terms: frozenset[str] = frozenset()
    # Stars. Unrated is 0, and rejected −1.
    rating: int = 0
    # Its file was deleted, so only its owner finds it, and only by asking for such photos.
    missing: bool = False

    @property
    def untagged(self) -> bool:
        return all(tag.source != "owner" for tag in self.ranking.tags)


@dataclass(frozen=True, slots=True)
class Removal:
    id: int
    version: int


Change = Document | Removal


@dataclass(frozen=True, slots=True)
class SearchRequest:
    query: Query = EVERYTHING
    # A viewer sees their own photos and shared ones. None is the operator, who sees all.
    viewer: str | None = None
    # Whether tags match below the confidence at which they are shown.
    possible: bool = False
    sort: Sort = "relevance"
    limit: int = 50
    cursor: str | None = None


class Hit(NamedTuple):
    id: int
    score: float
    confidence: float


class Page(NamedTuple):
    hits: Sequence[Hit]
    total: int
    # Where the next page starts, or None on the last one.
    cursor: str | None


class TagCount(NamedTuple):
    key: str
    photos: int


class YearCount(NamedTuple):
    year: int
    photos: int


class Facets(NamedTuple):
    tags: Sequence[TagCount]
    years: Sequence[YearCount]


class SearchEngine(Protocol):
    """Safe to share between threads and processes. Any call may raise SearchUnavailable."""

    def write(self, changes: Iterable[Change]) -> None:
        """Make the changes searchable, ignoring any that is no newer than the photo's last."""

    def search(self, request: SearchRequest) -> Page:
        """One page of results. Raises QueryError for a cursor that no such search gave out."""

    def facets(self, request: SearchRequest, limit: int = 20) -> Facets:
        """Among all the results: the commonest other confident tags, and the years, last first."""

    def counts(self, request: SearchRequest, queries: Sequence[Query]) -> list[int]:
        """How many of the request's results match each of the queries too."""

    def tag_counts(self, viewer: str | None, prefix: str = "", limit: int = 20) -> list[TagCount]:
        """The commonest confident tags that start with `prefix`, whatever the accents and case."""

    def versions(self) -> Iterator[tuple[int, int]]:
        """(id, version) of every photo that is neither removed nor missing, by rising id."""

    def rebuild(self, read_all: Callable[[], Iterable[Change]]) -> None:
        """Fill a new index from `read_all`, then swap it in. Searches and writes go on meanwhile.

        `read_all` is called once the new index has begun to receive every write. So nothing is
        lost, as long as each change can be read there before it is passed to `write`. Rebuilds
        that overlap, or follow an interrupted one, fill the same new index.
        """

    def released(self) -> "SearchEngine":
        """To read the index that the first release built, if that is the one in place.

        It finds a viewer's own photos by their tags, as they were before the upgrade.
        """

    def ready(self) -> bool:
        """False if the index is missing, lost or of another format, and so needs a rebuild."""

    def ping(self) -> None:
        """Return if the engine can be reached, with or without an index."""

    def drop(self) -> None:
        """Delete the index, and with it all memory of versions."""
