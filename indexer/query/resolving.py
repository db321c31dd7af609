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
from indexer.query.tree import (
    EVERYTHING,
    NOTHING,
    And,
    Fallback,
    Not,
    Or,
    Photos,
    Query,
    any_twin,
    join,
)
from tagger.words.normal_forms import normal_form
from tagger.words.vocabulary import built_in_keys

# A tag of more words than this is found as a whole run or query, or in quotation marks.
_LONGEST_TAG = 6
_CHUNK = re.compile(rf"(?:{QUOTED}|\S)+")
_COMMAS = ",;，、"
_AFTER_COMMA = re.compile(rf"(?<=[{_COMMAS}])(?=\S)")
_ARTICLES = {"a", "an", "the", "some"}
# In a phrase of up to this many words, a plural names a kind of thing, and not a number of them.
_SHORT_PHRASE = 3


class Lookups(Protocol):
    """What the library knows, as far as the person who searches may see it."""

    def tag_keys(self, name: str) -> Sequence[str]:
        """The tags that `name` means, if any. Punctuation counts: "-dog" is not "dog"."""

    def text_matches(self, phrase: str) -> Mapping[int, float]:
        """{photo id: confidence} for the photos that show `phrase`, already cut off."""

    def missed_by(self, tags: Query, keys: Sequence[str]) -> Mapping[int, float]:
        """The same for built-in words as one phrase, if as `tags` they find few photos."""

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
        self.model_terms = self.fallbacks = 0

    def tag(self, name: str) -> Query | None:
        keys = self.tag_keys(name)
        return join(Or, map(any_twin, keys)) if keys else None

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
                bare = [word for word in listed if word.lower() not in _ARTICLES]
                names = self._as_tags(words) or self._as_tags(listed) or self._as_tags(bare)
                if not (names or bare):
                    return NOTHING
                return self._all_of(names) if names else self._as_text(" ".join(words), position)
            case Similar(photo, position):
                self._count_model_term(position)
                return _best(self.lookups.similar_photos(photo))
        return parsed

    def _as_tags(self, words: Sequence[str]) -> list[str]:
        """The names of the fewest tags that use up all the words, if any do."""
        if words and self.tag(" ".join(words)):
            return [" ".join(words)]
        covers: dict[int, list[str]] = {0: []}
        for start in range(len(words)):
            if start not in covers:
                continue
            for end in range(start + 1, min(start + _LONGEST_TAG, len(words)) + 1):
                name = " ".join(words[start:end])
                if self._keys(name) and (
                    end not in covers or len(covers[start]) < len(covers[end])
                ):
                    covers[end] = [*covers[start], name]
        return covers.get(len(words), [])

    def _keys(self, name: str) -> Sequence[str]:
        return self.tag_keys(name) or self.tag_keys(name.rstrip(f"{_COMMAS}.!?") or name)

    def _all_of(self, names: Sequence[str]) -> Query:
        """A red car may not be red enough for the tag "red", so "red car" is a phrase as well."""
        tags = [(self._keys(name), join(Or, map(any_twin, self._keys(name)))) for name in names]
        plain = {keys[0]: tag for keys, tag in tags if keys[0] in built_in_keys()}
        listed = any(name.endswith(tuple(_COMMAS)) for name in names[:-1])
        if len(plain) > 1 and not listed and self.fallbacks < MAX_MODEL_TERMS:
            self.fallbacks += 1
            together = join(And, plain.values())
            if missed := self.lookups.missed_by(together, list(plain)):
                others = (tag for keys, tag in tags if keys[0] not in plain)
                return join(And, [Fallback(together, _best(missed)), *others])
        return join(And, (tag for _, tag in tags))

    def _as_text(self, phrase: str, position: int) -> Query:
        self._count_model_term(position)
        self.free_text.append(phrase)
        short = len(phrase.split()) <= _SHORT_PHRASE
        return _best(self.lookups.text_matches(normal_form(phrase) if short else phrase))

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
