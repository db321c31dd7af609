"""The built-in vocabulary: everyday words for what can be seen in a photo."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from types import MappingProxyType
from typing import NamedTuple

from tagger.words.normal_forms import normal_form


class Word(NamedTuple):
    """A word or short phrase, with a model's estimates of how it occurs in photos."""

    name: str
    commonness: int
    """From 1 (under 0.2% of ordinary photos) to 5 (over 15%)."""
    implies: frozenset[str]
    """Other words that are nearly always true when this one is, transitively closed."""
    often_with: frozenset[str]
    """Words usually, but not necessarily, visible when this one is the main subject."""


@cache
def built_in_words() -> Mapping[str, Word]:
    """Return the words of vocabulary.tsv by name, in file order and read-only."""
    text = files("tagger.words").joinpath("vocabulary.tsv").read_text(encoding="utf-8")
    direct: dict[str, Word] = {}
    for line in text.splitlines():
        if line and not line.startswith("#"):
            name, commonness, implies, often_with = [*line.split("\t"), "", ""][:4]
            direct[name] = Word(name, int(commonness), _names(implies), _names(often_with))
    return MappingProxyType(
        {name: word._replace(implies=_closure(name, direct)) for name, word in direct.items()}
    )


@cache
def built_in_keys() -> Mapping[str, str]:
    """Each word's name by its key."""
    return {normal_form(name): name for name in built_in_words()}


def twins(key: str) -> Sequence[str]:
    """The keys that mean just what this one does, itself too. The tagger works with the first."""
    return _twins().get(key, (key,))


@cache
def _twins() -> Mapping[str, Sequence[str]]:
    words = built_in_words()
    places = {name: place for place, name in enumerate(words)}
    found = {}
    for name, word in words.items():
        if same := [other for other in word.implies if name in words[other].implies]:
            ordered = sorted([name, *same], key=places.__getitem__)
            found[normal_form(name)] = tuple(map(normal_form, ordered))
    return found


def _names(column: str) -> frozenset[str]:
    return frozenset(name.strip() for name in column.split(",") if name.strip())


def _closure(name: str, direct: Mapping[str, Word]) -> frozenset[str]:
    """Follow implications from a word. Synonyms imply each other, so there are cycles."""
    reached = {name}
    pending = [name]
    while pending:
        new = direct[pending.pop()].implies - reached
        reached |= new
        pending.extend(new)
    return frozenset(reached - {name})
