"""“Did you mean”: a query with its slips of the finger put right."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from string import ascii_lowercase

from indexer.access.lookups import Lookups
from indexer.query import Resolved, quote
from indexer.query.terms import written
from tagger.words.normal_forms import in_dictionary, normal_form
from tagger.words.vocabulary import twins

_COMMONEST_TAGS = 3000
_LETTERS = re.compile(r"[^\W\d_]{3,}")
# Every spelling within one slip is looked up among the titles, places and folders.
_LOOKED_UP = re.compile(r"[A-Za-z]{5,12}")
_MOST_SLIPS = 2


def respell(lookups: Lookups, query: str, resolved: Resolved) -> str | None:
    """Only a word that is neither in the library nor in the dictionary is taken for a slip."""
    words = dict.fromkeys(word for word in resolved.unknown if _LETTERS.fullmatch(word))
    slips = [word for word in words if not in_dictionary(normal_form(word))]
    if not slips:
        return None
    used = lookups.ask(lambda engine: engine.tag_counts(lookups.viewer, "", _COMMONEST_TAGS))
    names = lookups.speller.known([twin for key, _ in used for twin in twins(key)])
    better = query
    for slip in slips[:_MOST_SLIPS]:
        if found := next(_corrections(lookups, slip, query, names), None):
            better = _replace(better, *found)
    return better if better != query else None


def _corrections(
    lookups: Lookups, slip: str, query: str, names: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """What to replace, and by what. The best comes first."""
    pairs = [" ".join(pair) for pair in pairwise(query.split()) if slip in pair]
    for pair in pairs:
        if key := _closest(pair, [key for key in names if " " in key]):
            yield pair, quote(names[key])
    if key := _closest(slip, names):
        yield slip, quote(names[key])
    parts = {normal_form(word): word for name in names.values() for word in name.split()}
    if key := _closest(slip, parts):
        yield slip, quote(parts[key])
    if _LOOKED_UP.fullmatch(slip):
        queries = {word: asked for word in _slips_of(slip.lower()) if (asked := written(word))}
        counts = dict(zip(queries, lookups.counts(list(queries.values())), strict=True))
        if counts[best := max(counts, key=counts.__getitem__)]:
            yield slip, best.capitalize() if slip[0].isupper() else best


def _closest(text: str, keys: Collection[str]) -> str | None:
    """The first of the nearest keys within a slip or two, if there is one."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extractOne

    key = normal_form(text)
    found = extractOne(key, list(keys), scorer=OSA.distance, score_cutoff=1 if len(key) < 7 else 2)
    return found[0] if found else None


def _slips_of(word: str) -> Iterator[str]:
    """With a letter swapped, dropped, added or changed. The first letter is seldom wrong."""
    for place in range(1, len(word) + 1):
        start, end = word[:place], word[place:]
        yield start + end[1:2] + end[:1] + end[2:]
        yield start + end[1:]
        for letter in ascii_lowercase:
            yield start + letter + end
            yield start + letter + end[1:]


def _replace(query: str, old: str, new: str) -> str:
    words = r"\s+".join(map(re.escape, old.split()))
    found = re.search(rf'"{words}"|(?<![\w:]){words}(?![\w:])', query)
    if not found:
        return query
    within_quotes = query.count('"', 0, found.start()) % 2
    return (
        query[: found.start()] + (new.strip('"') if within_quotes else new) + query[found.end() :]
    )
