"""Cuts a run of bare words into tags, dates, little words and the rest."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from indexer.query.terms import YEAR, date_term, words_of

# A tag of more words than this is found as a whole run or query, or in quotation marks.
LONGEST_TAG = 6

Role = Literal["tag", "date", "word", "filler", "and", "link", "or", "not"]
_Keys = Mapping[str, Sequence[str]]

_COMMAS = ",;，、"
_AFTER_COMMA = re.compile(rf"(?<=[{_COMMAS}])(?=\S)")
_LITTLE_WORDS: dict[Role, str] = {
    "filler": "a an the some my our but",
    "and": "and & +",
    "link": "at by during from in near of on to with",
    "or": "or",
    "not": "not no without except",
}
_ROLES = {word: role for role, words in _LITTLE_WORDS.items() for word in words.split()}
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name: number for number, month in enumerate(_MONTHS.split(), 1) for name in (month, month[:3])
}
_DATE = re.compile(rf"({YEAR.pattern})(?:-([0-9]{{2}})(?:-([0-9]{{2}}))?)?")


@dataclass(frozen=True)
class Piece:
    """One word, or the several words of a tag or a date."""

    text: str
    role: Role
    # The tags that it names, and the term of the date that it names.
    keys: Sequence[str] = ()
    date: str | None = None

    @property
    def counts(self) -> bool:
        return self.role in ("tag", "date", "word")

    @property
    def bare(self) -> str:
        return _bare(self.text)

    @property
    def ends_in_comma(self) -> bool:
        return self.text.endswith(tuple(_COMMAS))


def cut(
    words: Sequence[str], tag_keys: Callable[[Collection[str]], _Keys], *, dates: bool
) -> list[Piece]:
    """Into the fewest pieces, with as few words as possible that are no tag."""
    # "dog,cat" is a list, unless it is a tag like "1,000".
    whole = tag_keys([word for word in words if _AFTER_COMMA.search(word)])
    words = [part for w in words for part in ([w] if whole.get(w) else _AFTER_COMMA.split(w))]
    spans = {
        (start, end): " ".join(words[start:end])
        for start in range(len(words))
        for end in range(start + 1, min(start + LONGEST_TAG, len(words)) + 1)
    }
    keys = tag_keys({*spans.values(), *map(_bare, spans.values())})
    best: dict[int, list[Piece]] = {0: []}
    for (start, end), text in spans.items():
        piece = _piece(text, keys, dates)
        if end - start == 1 or piece.role in ("tag", "date"):
            longer = [*best[start], piece]
            best[end] = min(best.get(end, longer), longer, key=_cost)
    return best[len(words)]


def are_little(words: Sequence[str]) -> bool:
    return all(_ROLES.get(word.lower()) in ("filler", "and", "link") for word in words)


def date_of(text: str) -> str | None:
    """The term for "2019", "2019-07", "2019-07-14" or "July 2019"."""
    if found := _DATE.fullmatch(text):
        return date_term(*(int(part) for part in found.groups() if part))
    month, _, year = text.lower().partition(" ")
    if month in _MONTH_NUMBERS and YEAR.fullmatch(year):
        return date_term(int(year), _MONTH_NUMBERS[month])
    return None


def _piece(text: str, tag_keys: _Keys, dates: bool) -> Piece:
    if role := _ROLES.get(_bare(text).lower()):
        return Piece(text, role)
    date = date_of(_bare(text)) if dates else None
    if keys := tag_keys[text] or tag_keys[_bare(text)]:
        return Piece(text, "tag", keys, date)
    if date:
        return Piece(text, "date", date=date)
    return Piece(text, "word" if words_of(text) else "filler")


def _bare(text: str) -> str:
    return text.rstrip(f"{_COMMAS}.!?") or text


def _cost(pieces: Sequence[Piece]) -> tuple[int, int]:
    return sum(piece.role == "word" for piece in pieces), len(pieces)
