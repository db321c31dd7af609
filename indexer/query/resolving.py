"""From a query's text to the tree that the engines answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from indexer.query.meanings import Lookups, Meanings
from indexer.query.runs import LONGEST_TAG, are_little
from indexer.query.syntax import (
    MAX_SIZE,
    MAX_TERMS,
    OPERATORS,
    QUOTED,
    Group,
    Parsed,
    QueryError,
    Similar,
    TagName,
    Words,
    check_text,
    is_plain,
    quote,
)
from indexer.query.tree import EVERYTHING, And, Not, Or, Query, is_graded, join, size, wanted_tags

_CHUNK = re.compile(rf"(?:{QUOTED}|\S)+")


@dataclass(frozen=True)
class Resolved:
    query: Query
    # The text, written so that it means the same with "AND more" after it.
    term: str = ""
    # The phrases that the library does not have, and that went to the text model.
    free_text: tuple[str, ...] = ()
    # Their words that are nowhere in the library.
    unknown: tuple[str, ...] = ()
    # The tags that it asks for, as they were named: without their twins.
    tags: tuple[str, ...] = ()
    # False if it only filters, so that there are no possible matches to add.
    graded: bool = False


def resolve(text: str, lookups: Lookups, *, possible: bool = False, facts: bool = True) -> Resolved:
    """Without `facts`, words are only tags or phrases, for an index that holds no more."""
    check_text(text)
    if not (term := text.strip()):
        return Resolved(EVERYTHING)
    meanings, words = Meanings(lookups, facts), tuple(text.split())
    plain = len(words) <= MAX_TERMS and all(map(is_plain, words))
    # Most searches are plain words, and start sooner without the parser.
    if plain or meanings.tag_keys(term):
        parsed: Parsed = Words(words, text.index(term))
        term = term if plain else quote(term)
    else:
        from indexer.query.parser import parse

        parsed = parse(text, _tags_that_read_as_syntax(text, meanings))
        term = f"({term})" if isinstance(parsed, Group) and parsed.operator == "OR" else term
    query = _resolve(parsed, meanings, possible)
    if size(query) > MAX_SIZE:
        raise QueryError(f"A query can ask for {MAX_SIZE} words and tags at most.", 0)
    graded = is_graded(query) or meanings.spared_model
    tags = tuple(dict.fromkeys(key for key in wanted_tags(query) if key in meanings.named))
    return Resolved(query, term, tuple(meanings.free_text), tuple(meanings.unknown), tags, graded)


def _tags_that_read_as_syntax(text: str, meanings: Meanings) -> Iterator[tuple[int, int]]:
    """Where tags such as `party (2019)` or `-5°` stand in a longer query."""
    chunks = list(_CHUNK.finditer(text))[:MAX_TERMS]
    taken_until = 0
    for first, chunk in enumerate(chunks):
        if chunk.start() < taken_until:
            continue
        for last in reversed(range(first, min(first + LONGEST_TAG, len(chunks)))):
            words = [each[0] for each in chunks[first : last + 1]]
            # Beside other terms, an operator is one even if it is a tag too.
            if " ".join(words) in OPERATORS or all(map(is_plain, words)):
                continue
            if meanings.tag_keys(" ".join(words)):
                taken_until = chunks[last].end()
                yield chunk.start(), taken_until
                break


def _only_connects(part: Parsed, meanings: Meanings) -> bool:
    """As "at the" does in `"Anna Lee" at the "old mill"`."""
    if not isinstance(part, Words) or part.quoted or not are_little(part.words):
        return False
    return not meanings.tag_keys(" ".join(part.words))


def _resolve(parsed: Parsed, meanings: Meanings, possible: bool) -> Query:
    match parsed:
        case Group("NOT", (part,)):
            return Not(_resolve(part, meanings, possible=False))
        case Group("OR", parts):
            return join(Or, (_resolve(part, meanings, possible) for part in parts))
        case Group(_, parts):
            needed = [part for part in parts if not _only_connects(part, meanings)] or parts
            return join(And, (_resolve(part, meanings, possible) for part in needed))
        case Words():
            return meanings.of(parsed, possible)
        case TagName(name):
            return meanings.tag(name)
        case Similar(photo, position):
            return meanings.similar(photo, position, possible)
    return parsed
