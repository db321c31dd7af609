"""How the words of a title, a folder or a query become the terms of the index.

A text is indexed as its words and as each pair of neighbours, so that several words can be asked
for in their order. A term of one field only begins with that field's name and a colon.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby, pairwise

from indexer.query.tree import Written
from tagger.words.normal_forms import normal_form, unaccented

YEAR = re.compile(r"(?:18|19|20)[0-9]{2}")

_LONGEST_WORD = 64
_POSSESSIVE = re.compile(r"(?<=\w)'s\b")
# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces, so each character counts as a word.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\U00020000-\U0003ffff]"
)
# Split at its digits, a checksum would spell "bed" or "face".
_CHECKSUM = re.compile(r"(?=.*[0-9][a-f])[0-9a-f]{8,}")


@lru_cache(maxsize=1 << 12)
def words_of(text: str) -> tuple[str, ...]:
    """Without case, accents and plurals. Digits stand apart: "IMG5121" gives "img" and "5121"."""
    # The bar keeps the last word from being made singular twice.
    text = _POSSESSIVE.sub("", normal_form(text + "|"))
    words: list[str] = []
    for kind, characters in groupby(text, _kind):
        run = "".join(characters)
        if kind == "alone":
            words += run
        elif kind == "word":
            words += [run] if _CHECKSUM.fullmatch(run) else re.findall(r"\d+|\D+", run)
    return tuple(unaccented(normal_form(word))[:_LONGEST_WORD] for word in words)


def terms_in(words: tuple[str, ...]) -> set[str]:
    return {*words, *map(" ".join, pairwise(words))}


def in_field(field: str, term: str) -> str:
    return f"{field}:{term}"


def written(text: str, field: str | None = None) -> Written | None:
    """Asks for the words of `text` in their order. None if it has no words."""
    words = words_of(text)
    terms = dict.fromkeys(map(" ".join, pairwise(words))) or words
    return Written(tuple(in_field(field, t) if field else t for t in terms)) if terms else None


def date_term(*parts: int) -> str:
    """For a year, a year and a month, or a day."""
    return in_field("taken", "-".join(map(str, parts)))


def place_term(name: str) -> str:
    """For the whole name of a place, which tells "London" from the "long" of Long Beach."""
    return in_field("named", " ".join(words_of(name)))


@lru_cache(maxsize=1 << 12)
def _kind(character: str) -> str:
    category = unicodedata.category(character)
    if category == "So" or _UNSPACED.match(character):
        return "alone"
    return "word" if category[0] in "LMN" else "gap"
