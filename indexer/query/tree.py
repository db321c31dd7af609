"""A resolved query, as the search engines take it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from tagger.words.vocabulary import twins


@dataclass(frozen=True)
class Tag:
    key: str


@dataclass(frozen=True)
class Photos:
    """Photos that a model picked, for free text or `similar:`, as {id: confidence}."""

    confidences: Mapping[int, float]


@dataclass(frozen=True)
class Owner:
    name: str


@dataclass(frozen=True)
class Batch:
    id: int


@dataclass(frozen=True)
class Taken:
    """From `start` up to but not including `end`. An undated photo never matches."""

    start: datetime | None
    end: datetime | None


@dataclass(frozen=True)
class Untagged:
    """Photos with no tag from their owner."""


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class And:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Or:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Fallback:
    """The photos that match `tags`, scored as those alone would be, and after them `photos`."""

    # Tags, joined by And and Or.
    tags: "Query"
    photos: Photos


Filter = Owner | Batch | Taken | Untagged
Query = Tag | Photos | Fallback | Filter | Not | And | Or

EVERYTHING = And(())
NOTHING = Or(())


def join(kind: type[And] | type[Or], parts: Iterable[Query]) -> Query:
    """`kind` of the parts, flattened and without repeats."""
    distinct: list[Query] = []
    for part in parts:
        for inner in part.parts if isinstance(part, And | Or) and type(part) is kind else [part]:
            if inner not in distinct:
                distinct.append(inner)
    return distinct[0] if len(distinct) == 1 else kind(tuple(distinct))


def any_twin(key: str) -> Query:
    """A photo's list has only one of "sea" and "ocean"."""
    return join(Or, map(Tag, twins(key)))


def wanted_tags(query: Query) -> Iterator[str]:
    """The keys that the query asks for, leaving out those that it excludes."""
    match query:
        case Tag(key):
            yield key
        case Fallback(tags):
            yield from wanted_tags(tags)
        case And(parts) | Or(parts):
            for part in parts:
                yield from wanted_tags(part)


def is_graded(query: Query) -> bool:
    """Whether photos can match it more or less confidently."""
    if isinstance(query, And | Or):
        return any(map(is_graded, query.parts))
    return isinstance(query, Tag | Photos | Fallback)
