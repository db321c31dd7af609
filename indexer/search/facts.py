"""What a photo's files say, as the terms that find it."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal, NamedTuple

from indexer.catalog.details import PhotoDetails
from indexer.catalog.statements import Said, removed_keys
from indexer.query import terms
from tagger.words.vocabulary import built_in_keys, built_in_words, twins

FactKind = Literal["title", "caption", "keyword", "place", "date", "folder", "name", "camera"]

# Of one title or caption. Some programs keep whole documents there.
MAX_WORDS = 500
_CAMEL_CASE = re.compile(r"(?<=[^\W\d_A-Z])(?=[A-Z])")


class Fact(NamedTuple):
    kind: FactKind
    text: str
    terms: frozenset[str]


def facts_of(details: PhotoDetails, taken: datetime | None, said: Said) -> list[Fact]:
    """A photo that lost the tag "dog" is not found by "dog" because its folder is called "Dogs"."""
    typed = [name for name, present in said.values() if present]
    wrong = {
        term
        for key in removed_keys(said)
        for asked in filter(None, map(terms.written, twins(key)))
        for term in asked.terms
    }
    found = [*_texts(details), *_keywords(typed), *_date(taken, details)]
    return [Fact(kind, text, frozenset(found_by - wrong)) for kind, text, found_by in found]


def all_terms(facts: Iterable[Fact]) -> frozenset[str]:
    return frozenset().union(*(fact.terms for fact in facts))


_Found = Iterator[tuple[FactKind, str, set[str]]]


def _texts(details: PhotoDetails) -> _Found:
    for text in details.titles:
        yield "title", text, _anywhere("title", _terms(text))
    for text in details.captions:
        yield "caption", text, _anywhere("caption", _terms(text))
    for text in dict.fromkeys(details.places + details.nearby):
        yield "place", text, {*_anywhere("place", _terms(text)), terms.place_term(text)}
    for text in details.folders:
        yield "folder", text, _anywhere("folder", _terms(text, _CAMEL_CASE.sub(" ", text)))
    for text in details.file_names:
        found = _terms(text, _CAMEL_CASE.sub(" ", text))
        # The counters of "IMG_2019.jpg" and "copy 2.jpg" are no year, and no number of dogs.
        counters = {t for t in found if t.isdigit() and (len(t) < 3 or terms.YEAR.fullmatch(t))}
        yield "name", text, _anywhere("name", found) - counters
    # Only when asked for by its field, or "apple" would find all that an iPhone took.
    if text := details.camera or "":
        yield "camera", text, _within("camera", _terms(text, text.replace("-", "")))


def _keywords(typed: Iterable[str]) -> _Found:
    for name in typed:
        if len(words := terms.words_of(name)) > 1:
            yield "keyword", name, terms.terms_in(words) - _misleading(" ".join(words))


def _misleading(key: str) -> set[str]:
    """The "dog" of "hot dog": a built-in word that another one holds, and does not imply."""
    if key not in built_in_keys():
        return set()
    implied = built_in_words()[built_in_keys()[key]].implies
    return {word for word in key.split() if built_in_keys().get(word) not in {None, *implied}}


def _date(taken: datetime | None, details: PhotoDetails) -> _Found:
    if taken:
        known = {"year": 1, "month": 2, None: 3}[details.precision]
        parts = (taken.year, taken.month, taken.day)[:known]
        text = "-".join(f"{part:02}" for part in parts)
        yield "date", text, {terms.date_term(*parts[: end + 1]) for end in range(known)}


def _terms(*spellings: str) -> set[str]:
    return {t for text in spellings for t in terms.terms_in(terms.words_of(text)[:MAX_WORDS])}


def _within(field: str, found: set[str]) -> set[str]:
    return {terms.in_field(field, term) for term in found}


def _anywhere(field: str, found: set[str]) -> set[str]:
    return found | _within(field, found)
