"""What kind of word a tag is: one that describes a photo, one that cannot be seen, or a name."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
from scipy.special import expit

from tagger.arrays import Booleans, Floats
from tagger.encoders.interface import TextTower
from tagger.inverted_file import InvertedFile
from tagger.kernels import unit
from tagger.words.text_match import TextMatch, vocabulary

# Model-written samples of three kinds of word. The text tower carries them to other words and
# languages: "Hochzeit" lies near the events.
_PLACES = """lisbon, chicago, tokyo, norway, brazil, tuscany, cairo, sydney, bavaria, kenya,
    vermont, prague, thailand, edinburgh, mallorca, quebec"""
_EVENTS = """vacation, holiday trip, anniversary, reunion, weekend, honeymoon, birthday party,
    easter, new year's eve, wedding, summer festival, conference"""
_NAMES = """max, bella, charlie, emma, buddy, luna, peter, anna, rocky, sophie, grandma, uncle bob,
    milo, maria"""
_OF_A_KIND = 0.245  # the cosine to a kind's samples
_YEAR = re.compile(r"(?<!\d)(18|19|20)\d\d(\d{4})?(?!\d)")
# A word describes its examples if they match it by this many deviations.
_AGREEMENT = 2.0
# By the number of words. The model rates every text too low, and a long one most of all.
_CAPTION_BIAS = (2.0, 2.0, 3.0, 3.4, 3.7)
# No photo surely shows a place or a year, however much it looks like others that have it.
UNSEEN_AT_MOST = 0.4


@dataclass(frozen=True)
class Kinds:
    """For each of T tags."""

    directions: Floats  # (T, d), of the text. Zero without a text tower.
    # The text match may be believed. Not so for "Rex", which matches every dog.
    descriptive: Booleans
    # A place, an event or a year: it belongs to a batch, whatever its photos show.
    occasion: Booleans

    @property
    def unseen(self) -> Booleans:
        return self.occasion & ~self.descriptive

    @property
    def opaque(self) -> Booleans:
        """The word itself says nothing of which photos have it."""
        return ~self.occasion & ~self.descriptive


@dataclass(frozen=True)
class Language:
    """What is worked out once from a text tower."""

    match: TextMatch
    kinds: Floats  # (3, d): places, events and names

    @classmethod
    def fit(cls, text: TextTower) -> Self:
        match = TextMatch.fit(text)
        samples = [re.split(r",\s+", words) for words in (_PLACES, _EVENTS, _NAMES)]
        means = [match.directions(text.encode(words)).mean(axis=0) for words in samples]
        return cls(match, unit(np.array(means)))


class Interpreter:
    """For features with no text tower, to which a word means nothing unless it is a year."""

    built_in: Sequence[str] = ()

    def interpret(self, inverted: InvertedFile, names: Mapping[str, str]) -> Kinds:
        directions = np.zeros((len(inverted.keys), inverted.features.shape[1]), np.float32)
        return Kinds(directions, np.zeros(len(inverted.keys), bool), _dated(inverted.keys))

    def log_odds(self, features: Floats, keys: Sequence[str], directions: Floats) -> Floats:
        """(m, T): that photos show words, by their text. Built-in words need no `directions`."""
        return np.zeros((len(features), len(keys)), np.float32)

    def describe(self, phrase: str) -> tuple[Floats, Callable[[Floats], Floats]]:
        raise ValueError("these features have no text tower")


class TextInterpreter(Interpreter):
    def __init__(self, language: Language, text: TextTower) -> None:
        self._match, self._kinds, self._text = language.match, language.kinds, text
        self.built_in = vocabulary().keys

    def interpret(self, inverted: InvertedFile, names: Mapping[str, str]) -> Kinds:
        positions = vocabulary().find(inverted.keys)
        built_in = positions >= 0
        directions = self._match.vectors[positions]
        if others := [names.get(key, key) for key in compress(inverted.keys, ~built_in)]:
            directions[~built_in] = self._match.directions(self._text.encode(others))
        place, event, name = self._kinds @ directions.T > _OF_A_KIND
        occasion = event | (place & ~built_in) | _dated(inverted.keys)
        cosines = np.einsum("td,td->t", inverted.typed.T @ inverted.features, directions)
        agreed = self._match.matches(cosines) >= _AGREEMENT * inverted.counts
        return Kinds(directions, built_in | (agreed & ~occasion & ~name), occasion)

    def log_odds(self, features: Floats, keys: Sequence[str], directions: Floats) -> Floats:
        positions = vocabulary().find(keys)
        built_in = positions >= 0
        log_odds = np.empty((len(features), len(keys)), np.float32)
        others = directions[~built_in]
        log_odds[:, ~built_in] = self._match.other(features @ others.T, others)
        if built_in.any():
            log_odds[:, built_in] = self._match.built_in(features, positions[built_in])
        return log_odds

    def describe(self, phrase: str) -> tuple[Floats, Callable[[Floats], Floats]]:
        """The mean of two log-odds: the text match's, and the model's own, made for captions."""
        raw = self._text.encode([phrase])
        direction, ends = self._match.directions(raw), np.array([0, 1], np.float32)
        matched = self._match.other(ends, direction)
        native = self._text.logits(ends) + _CAPTION_BIAS[min(len(phrase.split()), 4)]
        # Both are linear in a photo's features, so one vector stands for them.
        vector = (np.diff(matched) * direction[0] + np.diff(native) * raw[0]) / 2
        length, bias = np.linalg.norm(vector), (matched[0] + native[0]) / 2
        return vector / length, lambda cosines: expit(length * cosines + bias)


def _dated(keys: Sequence[str]) -> Booleans:
    return np.array([_YEAR.search(key) is not None for key in keys], bool)
