"""What bare and quoted words ask for: tags, what the files say, or a look."""

import heapq
from collections.abc import Collection, Mapping, Sequence
from itertools import dropwhile
from typing import Protocol

from more_itertools import split_at

from indexer.query import runs
from indexer.query.runs import Piece
from indexer.query.syntax import MAX_MODEL_PHOTOS, MAX_MODEL_TERMS, MAX_SIZE, QueryError, Words
from indexer.query.terms import place_term, words_of, written
from indexer.query.tree import (
    NOTHING,
    And,
    Fallback,
    Not,
    Or,
    Photos,
    Query,
    Written,
    any_twin,
    join,
    size,
)
from tagger.words.normal_forms import in_dictionary, normal_form
from tagger.words.vocabulary import built_in_keys

# In a phrase of up to this many words, a plural names a kind of thing and not a number of them,
# "or" and "not" are operators, and a capital marks a name.
_SHORT_PHRASE = 3
# With so many photos that have all of a query's tags, the text model is not asked for more.
_ENOUGH_BY_TAGS = 100


class Lookups(Protocol):
    """What the library knows, as far as the person who searches may see it."""

    def tag_keys(self, names: Collection[str]) -> Mapping[str, Sequence[str]]:
        """The tags that each name means, if any. Punctuation counts: "-dog" is not "dog"."""

    def longer_tags(self, words: Collection[str]) -> Mapping[str, Sequence[str]]:
        """The tags of several words that hold each of these."""

    def tag_names(self, keys: Collection[str]) -> Mapping[str, str]:
        """As people spell them."""

    def counts(self, queries: Sequence[Query]) -> Sequence[int]:
        """How many photos each finds with confidence."""

    def text_matches(self, phrase: str, possible: bool) -> Mapping[int, float]:
        """{photo id: confidence} for the photos that show `phrase`, already cut off."""

    def shown_together(self, keys: Sequence[str]) -> Mapping[int, float]:
        """The same for built-in words as one phrase."""

    def similar_photos(self, photo: int, possible: bool) -> Mapping[int, float]:
        """The same for the photos that look like `photo`."""


class Meanings:
    """For one query. Without `facts`, words are only tags or phrases."""

    def __init__(self, lookups: Lookups, facts: bool) -> None:
        self._lookups, self._facts = lookups, facts
        self._longer_tags: dict[str, Sequence[str]] = {}
        # The phrases that went to the text model, and their words that the library has nowhere.
        self.free_text: list[str] = []
        self.unknown: list[str] = []
        self.named: set[str] = set()
        # Whether the text model would be asked for more, if possible matches were wanted.
        self.spared_model = False
        self._model_terms = self._fallbacks = 0

    def tag_keys(self, name: str) -> Sequence[str]:
        return self._lookups.tag_keys([name])[name]

    def tag(self, name: str) -> Query:
        return join(Or, self._tags(self.tag_keys(name)))

    def of(self, words: Words, possible: bool) -> Query:
        text = " ".join(words.words)
        if keys := self.tag_keys(text):
            date = runs.date_of(text) if self._facts and not words.quoted else None
            return self._term(Piece(text, "tag", keys, date))
        if words.quoted:
            return self._quoted(text, words.position, possible)
        pieces = runs.cut(words.words, self._lookups.tag_keys, dates=self._facts)
        if loose := {piece.bare for piece in pieces if piece.role == "word"}:
            self._longer_tags |= self._lookups.longer_tags(loose)
        if not any(piece.counts for piece in pieces):
            return self._written(text)
        if not _has_operators(pieces):
            return self._all_of(pieces, words.position, possible)
        # It may be a title all the same, such as "Gone but not forgotten".
        title = [self._written(text)] if self._finds(self._written(text)) else []
        return join(Or, [self._operated(pieces, words.position, possible), *title])

    def similar(self, photo: int, position: int, possible: bool) -> Query:
        self._count_model_term(position)
        return Photos(_best(self._lookups.similar_photos(photo, possible)), like=photo)

    def _quoted(self, text: str, position: int, possible: bool) -> Query:
        exact = self._written(text)
        if not self._finds(exact):
            self.unknown += text.split()
            return self._by_look(text, position, possible)
        if all(self._is_name(Piece(word, "word"), short=True) for word in text.split()):
            return exact
        return self._before_look(exact, text, position, possible)

    def _operated(self, pieces: Sequence[Piece], position: int, possible: bool) -> Query:
        """As people speak: in "dog or cat not beach", neither is at the beach."""

        def any_of(part: Sequence[Piece], possible: bool) -> Query:
            return join(Or, (self._all_of(side, position, possible) for side in _split(part, "or")))

        wanted, *unwanted = _split(pieces, "not")
        first = [any_of(wanted, possible)] if wanted else []
        return join(And, [*first, *(Not(any_of(part, possible=False)) for part in unwanted)])

    def _all_of(self, pieces: Sequence[Piece], position: int, possible: bool) -> Query:
        """Every word as a tag or in the photo's texts. If none has all, only the names must be."""
        content = [piece for piece in pieces if piece.counts]
        loose = [piece for piece in content if piece.role == "word"]
        negated = any(piece.role in ("or", "not") for piece in pieces)
        sentence = negated or (len(content) > 2 and any(piece.role == "link" for piece in pieces))
        if not loose and not sentence:
            return self._together(pieces)

        literal = join(And, map(self._term, content))
        in_caption = join(And, [literal, *(self._written(each.text, "caption") for each in loose)])
        found, captioned = (0, 0) if negated else self._counts([literal, in_caption])
        # A title or a folder names its photos. A caption may use an everyday word by chance.
        if found > captioned and not possible:
            self.spared_model = True
            return literal

        uses = self._counts(list(map(self._term, loose)))
        unknown = [piece for piece, count in zip(loose, uses, strict=True) if not count]
        self.unknown += [piece.bare for piece in unknown]
        short = len(content) <= _SHORT_PHRASE
        names = [p for p in content if p not in unknown and self._is_name(p, short=short)]
        rest = [piece for piece in content if piece not in names]
        if names and len(rest) <= 2 and all(piece.role == "tag" for piece in rest):
            return self._together(pieces)
        phrase = _phrase(pieces, names)
        if found:
            looked = self._before_look(join(And, map(self._term, rest)), phrase, position, possible)
        else:
            looked = self._by_look(phrase, position, possible)
        return join(And, [*map(self._term, names), looked])

    def _together(self, pieces: Sequence[Piece]) -> Query:
        """A red car may not be red enough for the tag "red", so "red car" is a phrase as well."""
        listed, pieces = _is_list(pieces), [piece for piece in pieces if piece.counts]
        plain = {piece.keys[0]: piece for piece in pieces if _is_built_in(piece)}
        if len(plain) > 1 and not listed and self._fallbacks < MAX_MODEL_TERMS:
            self._fallbacks += 1
            tags = join(And, map(self._term, plain.values()))
            few = self._counts([tags])[0] < _ENOUGH_BY_TAGS
            if few and (missed := self._lookups.shown_together(list(plain))):
                phrase = " ".join(piece.bare for piece in plain.values())
                others = (self._term(piece) for piece in pieces if not _is_built_in(piece))
                return join(And, [Fallback(tags, Photos(_best(missed), phrase)), *others])
        return join(And, map(self._term, pieces))

    def _term(self, piece: Piece) -> Query:
        dated = [Written((piece.date,))] if piece.date else []
        return join(Or, [*self._tags(self._keys(piece)), self._written(piece.text), *dated])

    def _tags(self, keys: Sequence[str]) -> list[Query]:
        self.named.update(keys)
        return list(map(any_twin, keys))

    def _keys(self, piece: Piece) -> Sequence[str]:
        return piece.keys or self._longer_tags.get(piece.bare, ())

    def _is_name(self, piece: Piece, *, short: bool) -> bool:
        """Whether it is something that no model can see, as far as its spelling tells."""
        if piece.date or _is_built_in(piece):
            return bool(piece.date)
        word = piece.bare
        if (short and word[0].isupper()) or not all(map(_is_everyday, words_of(word))):
            return True
        tags = self._lookups.tag_names(self._keys(piece)).values()
        capitals = (each for name in tags for each in name.split() if each[0].isupper())
        if any(words_of(each) == words_of(word)[:1] for each in capitals):
            return True
        return self._facts and self._finds(Written((place_term(word),)))

    def _written(self, text: str, field: str | None = None) -> Query:
        return (self._facts and written(text, field)) or NOTHING

    def _counts(self, queries: Sequence[Query]) -> Sequence[int]:
        """No title is as long as a text that is too long for the engines."""
        return self._lookups.counts([q if size(q) <= MAX_SIZE else NOTHING for q in queries])

    def _finds(self, query: Query) -> bool:
        return query != NOTHING and self._counts([query])[0] > 0

    def _before_look(self, first: Query, phrase: str, position: int, possible: bool) -> Query:
        more = self._ask_model(phrase, position, possible)
        return Fallback(first, more) if more.confidences else first

    def _by_look(self, phrase: str, position: int, possible: bool) -> Query:
        self.free_text.append(phrase)
        return self._ask_model(phrase, position, possible)

    def _ask_model(self, phrase: str, position: int, possible: bool) -> Photos:
        self._count_model_term(position)
        asked = normal_form(phrase) if len(phrase.split()) <= _SHORT_PHRASE else phrase
        return Photos(_best(self._lookups.text_matches(asked, possible)), phrase)

    def _count_model_term(self, position: int) -> None:
        self._model_terms += 1
        if self._model_terms > MAX_MODEL_TERMS:
            raise QueryError(
                f"A query can have {MAX_MODEL_TERMS} terms at most that are free text or similar:.",
                position,
            )


def _has_operators(pieces: Sequence[Piece]) -> bool:
    """In a long sentence, "or" and "not" are words like any other."""
    parts = _split(pieces, "not")
    # "no parking sign" is a thing, and "not parking" is none.
    if not parts[0] and pieces[0].text.lower() != "no":
        parts = parts[1:]
    sizes = [sum(piece.counts for piece in side) for part in parts for side in _split(part, "or")]
    present = any(piece.role in ("or", "not") for piece in pieces)
    return present and all(0 < size <= _SHORT_PHRASE for size in sizes)


def _is_list(pieces: Sequence[Piece]) -> bool:
    """As "dog, cat" and "dog and cat" are, and "red and white flower" is not."""
    singly = all(sum(piece.counts for piece in part) <= 1 for part in _split(pieces, "and"))
    return singly or any(piece.ends_in_comma for piece in pieces[:-1])


def _split(pieces: Sequence[Piece], role: runs.Role) -> list[list[Piece]]:
    return list(split_at(pieces, lambda piece: piece.role == role))


def _phrase(pieces: Sequence[Piece], names: Sequence[Piece]) -> str:
    """The words without the names, and without the "in" of "in Lisbon"."""
    kept: list[Piece] = []
    for piece in pieces:
        if piece in names:
            kept = list(dropwhile(lambda each: not each.counts, reversed(kept)))[::-1]
        else:
            kept.append(piece)
    return " ".join(piece.text for piece in kept)


def _is_built_in(piece: Piece) -> bool:
    return bool(piece.keys) and piece.keys[0] in built_in_keys()


def _is_everyday(word: str) -> bool:
    """A small number, or a word that the dictionary has without a capital."""
    import simplemma

    if word.isdigit():
        return len(word) < 3
    return in_dictionary(word) and simplemma.lemmatize(word, "en").islower()


def _best(confidences: Mapping[int, float]) -> dict[int, float]:
    best = heapq.nlargest(MAX_MODEL_PHOTOS, confidences, key=confidences.__getitem__)
    return {int(photo): float(confidences[photo]) for photo in best}
