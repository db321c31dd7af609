"""The tags that may end what somebody is typing."""

import re
from collections.abc import Mapping

from indexer.access.lookups import Lookups
from indexer.access.records import Completion, Count
from indexer.library import Library
from indexer.query import QueryError, quote, resolve
from indexer.query.syntax import FIELD, OPERATORS, QUOTED, always_quote
from indexer.query.tree import Query, any_twin
from indexer.search.interface import SearchRequest

# So many of the commonest tags with a prefix are tried at the end of a query.
_CANDIDATES = 40


def tags(lookups: Lookups, prefix: str, limit: int) -> list[Count]:
    counts = dict(lookups.ask(lambda engine: engine.tag_counts(lookups.viewer, prefix, limit)))
    if called := prefix and lookups.speller.called(prefix)[:_CANDIDATES]:
        counts |= zip(called, lookups.counts(list(map(any_twin, called))), strict=True)
    commonest = sorted(filter(counts.get, counts), key=lambda key: -counts[key])
    names = lookups.speller.known(commonest)
    return [Count(name, counts[key]) for key, name in names.items()][:limit]


def queries(
    library: Library, viewer: str | None, before: str, prefix: str, limit: int
) -> list[Completion]:
    """Each is a whole query with the number of photos that it finds, which is never 0."""
    lookups = _WithoutPhrases(library, viewer)
    names = [tag.name for tag in tags(lookups, prefix, _CANDIDATES if before.strip() else limit)]
    texts = [_ended(before, name) for name in names]
    lookups.tag_keys([*names, *texts])
    try:
        ended: list[Query] = [resolve(text, lookups).query for text in texts]
    except (QueryError, _Phrase):
        return []
    counts = lookups.ask(lambda engine: engine.counts(SearchRequest(viewer=viewer), ended))
    found = [each for each in map(Completion, names, counts, texts) if each.count]
    # After a minus sign, the commonest tag leaves the fewest photos.
    if not before.endswith("-"):
        found.sort(key=lambda each: -each.count)
    return found[:limit]


def _ended(before: str, name: str) -> str:
    """In quotation marks, a tag does not become one phrase with the words before it."""
    last = before.split()[-1] if before.strip() else ""
    apart = not last or last in OPERATORS or re.fullmatch(rf".*[-(),\"]|{FIELD}.*", last)
    brackets = re.sub(QUOTED, "", before)
    closing = ")" * (brackets.count("(") - brackets.count(")"))
    return before + (quote(name) if apart and "," not in last else always_quote(name)) + closing


class _Phrase(Exception):
    """Somebody is typing a description, which is not worth a run of the model for each key."""


class _WithoutPhrases(Lookups):
    def text_matches(self, phrase: str, possible: bool) -> Mapping[int, float]:
        raise _Phrase
