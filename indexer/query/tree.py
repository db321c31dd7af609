"""A resolved query, as the search engines take it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from tagger.words.vocabulary import twins


@dataclass(frozen=True)
class Tag:
    key: str


@dataclass(frozen=True)
class Photos:
    """Photos that a model picked, for free text or `similar:`, as {id: confidence}."""

    confidences: Mapping[int, float]
    # What the model was asked: a phrase, or a photo's id.
    phrase: str = field(default="", compare=False)
    like: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Written:
    """Photos whose titles, places, folders and the like have all of these terms. See terms.py."""

    terms: tuple[str, ...]


@dataclass(frozen=True)
class Rating:
    """From `least` to `most` stars, both included. Unrated is 0, and rejected −1."""

    least: int
    most: int


@dataclass(frozen=True)
class Missing:
    """Photos whose file was deleted. Only a query that asks for them finds them at all."""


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

    # Tags and written words, joined by And and Or.
    tags: "Query"
    photos: Photos


Filter = Owner | Batch | Taken | Rating | Untagged | Missing
Query = Tag | Written | Photos | Fallback | Filter | Not | And | Or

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


def wanted(query: Query) -> Iterator[Query]:
    """The single things that the query asks for, leaving out what it excludes."""
    match query:
        case Fallback(tags, photos):
            yield from wanted(tags)
            yield photos
        case And(parts) | Or(parts):
            for part in parts:
                yield from wanted(part)
        case Not():
            pass
        case _:
            yield query


def wanted_tags(query: Query) -> Iterator[str]:
    return (part.key for part in wanted(query) if isinstance(part, Tag))


def wants_missing(query: Query) -> bool:
    return Missing() in wanted(query)


def is_graded(query: Query) -> bool:
    """Whether photos can match it more or less confidently."""
    return any(isinstance(part, Tag | Photos) for part in wanted(query))


def size(query: Query) -> int:
    """How many tags, terms and filters an engine has to look up for it."""
    match query:
        case Written(terms):
            return len(terms)
        case Not(part) | Fallback(part):
            return size(part) + 1
        case And(parts) | Or(parts):
            return sum(map(size, parts)) or 1
    return 1
