"""Decides which of a query's words are tags, and which are free text."""

import heapq
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

from indexer.query.syntax import (
    MAX_MODEL_PHOTOS,
    MAX_MODEL_TERMS,
    MAX_TERMS,
    QUOTED,
    Group,
    Parsed,
    QueryError,
    Similar,
    Words,
    check_text,
    is_plain,
)
from indexer.query.tree import EVERYTHING, And, Not, Or, Photos, Query, Tag, join

# A tag of more words than this is found as a whole run or query, or in quotation marks.
_LONGEST_TAG = 6
_CHUNK = re.compile(rf"(?:{QUOTED}|\S)+")
_COMMAS = ",;，、"
_AFTER_COMMA = re.compile(rf"(?<=[{_COMMAS}])(?=\S)")


class Lookups(Protocol):
    """What the library knows, as far as the person who searches may see it."""

    def tag_keys(self, name: str) -> Sequence[str]:
        """The tags that `name` means, if any. Punctuation counts: "-dog" is not "dog"."""

    def text_matches(self, phrase: str) -> Mapping[int, float]:
        """{photo id: confidence} for the photos that show `phrase`, already cut off."""

    def similar_photos(self, photo: int) -> Mapping[int, float]:
        """{photo id: confidence} for the photos that look like `photo`, already cut off."""


@dataclass(frozen=True)
class Resolved:
    query: Query
    # The phrases that were no tags, and went to the text model.
    free_text: tuple[str, ...] = ()


def resolve(text: str, lookups: Lookups) -> Resolved:
    check_text(text)
    if not text.strip():
        return Resolved(EVERYTHING)
    resolver = _Resolver(lookups)
    if tag := resolver.tag(text.strip()):
        return Resolved(tag)

    # Most searches are one tag, and start sooner without the parser.
    from indexer.query.parser import parse

    query = resolver.resolve(parse(text, resolver.tags_that_read_as_syntax(text)))
    return Resolved(query, tuple(resolver.free_text))


class _Resolver:
    def __init__(self, lookups: Lookups) -> None:
        self.lookups = lookups
        self.tag_keys = cache(lookups.tag_keys)
        self.free_text: list[str] = []
        self.model_terms = 0

    def tag(self, name: str) -> Query | None:
        keys = self.tag_keys(name)
        return join(Or, map(Tag, keys)) if keys else None

    def tags_that_read_as_syntax(self, text: str) -> Iterator[tuple[int, int]]:
        """Where tags such as `party (2019)` or `-5°` stand in a longer query."""
        chunks = list(_CHUNK.finditer(text))[:MAX_TERMS]
        taken_until = 0
        for first, chunk in enumerate(chunks):
            if chunk.start() < taken_until:
                continue
            for last in reversed(range(first, min(first + _LONGEST_TAG, len(chunks)))):
                words = [each[0] for each in chunks[first : last + 1]]
                # Beside other terms, these two are operators even if they are tags too.
                if words in (["OR"], ["AND"]) or all(map(is_plain, words)):
                    continue
                if self.tag(" ".join(words)):
                    taken_until = chunks[last].end()
                    yield chunk.start(), taken_until
                    break

    def resolve(self, parsed: Parsed) -> Query:
        match parsed:
            case Group("NOT", (part,)):
                return Not(self.resolve(part))
            case Group(operator, parts):
                return join(And if operator == "AND" else Or, map(self.resolve, parts))
            case Words(words, position):
                listed = [piece for word in words for piece in _AFTER_COMMA.split(word)]
                tags = self._as_tags(words) or self._as_tags(listed)
                return tags or self._as_text(" ".join(words), position)
            case Similar(photo, position):
                self._count_model_term(position)
                return _best(self.lookups.similar_photos(photo))
        return parsed

    def _as_tags(self, words: Sequence[str]) -> Query | None:
        """The fewest tags that use up all the words, if any do."""
        if whole := self.tag(" ".join(words)):
            return whole
        covers: dict[int, list[Query]] = {0: []}
        for start in range(len(words)):
            if start not in covers:
                continue
            for end in range(start + 1, min(start + _LONGEST_TAG, len(words)) + 1):
                name = " ".join(words[start:end])
                tag = self.tag(name) or self.tag(name.rstrip(_COMMAS) or name)
                if tag and (end not in covers or len(covers[start]) < len(covers[end])):
                    covers[end] = [*covers[start], tag]
        return join(And, covers[len(words)]) if len(words) in covers else None

    def _as_text(self, phrase: str, position: int) -> Query:
        self._count_model_term(position)
        self.free_text.append(phrase)
        return _best(self.lookups.text_matches(phrase))

    def _count_model_term(self, position: int) -> None:
        self.model_terms += 1
        if self.model_terms > MAX_MODEL_TERMS:
            raise QueryError(
                f"A query can have {MAX_MODEL_TERMS} terms at most that are free text or similar:.",
                position,
            )


def _best(confidences: Mapping[int, float]) -> Photos:
    best = heapq.nlargest(MAX_MODEL_PHOTOS, confidences, key=confidences.__getitem__)
    return Photos({int(photo): float(confidences[photo]) for photo in best})
