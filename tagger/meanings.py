"""What kind of word a tag is: one that describes a photo, one that cannot be seen, or a name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from tagger.arrays import Booleans, Floats
from tagger.encoders.interface import TextTower
from tagger.kernels import unit
from tagger.matching import TextMatch, vocabulary
from tagger.statements import Statements

# Model-written samples of three kinds of word. The text tower carries them to other words and
# languages: "Hochzeit" lies near the events.
_PLACES = """lisbon, chicago, tokyo, norway, brazil, tuscany, cairo, sydney, bavaria, kenya, vermont,
    prague, thailand, edinburgh, mallorca, quebec"""
_EVENTS = """vacation, holiday trip, anniversary, reunion, weekend, honeymoon, birthday party, easter,
    new year's eve, wedding, summer festival, conference"""
_NAMES = """max, bella, charlie, emma, buddy, luna, peter, anna, rocky, sophie, grandma, uncle bob,
    milo, maria"""
_OF_A_KIND = 0.245  # the cosine to a kind's samples
_YEAR = re.compile(r"(?<!\d)(18|19|20)\d\d(\d{4})?(?!\d)")
# A word describes its examples if they match it by this many deviations.
_AGREEMENT = 2.0


@dataclass(frozen=True)
class Meanings:
    """For each of T tags."""

    directions: Floats  # (T, d), of the text. Zero without a text tower.
    # The text match may be believed. Not so for "Rex", which matches every dog.
    descriptive: Booleans
    # A place, an event or a year: it belongs to a batch, whatever its photos show.
    occasion: Booleans

    @property
    def unseen(self) -> Booleans:
        return self.occasion & ~self.descriptive


@dataclass(frozen=True)
class Interpreter:
    match: TextMatch
    kinds: Floats  # (3, d): places, events and names

    @classmethod
    def fit(cls, text: TextTower) -> Self:
        match = TextMatch.fit(text)
        samples = [re.split(r",\s+", words) for words in (_PLACES, _EVENTS, _NAMES)]
        means = [match.directions(text.encode(words)).mean(axis=0) for words in samples]
        return cls(match, unit(np.array(means)))

    def interpret(self, said: Statements, text: TextTower, names: Mapping[str, str]) -> Meanings:
        positions = vocabulary().positions
        position = np.array([positions.get(key, -1) for key in said.keys], int)
        built_in = position >= 0
        directions = self.match.vectors[position]
        if others := [names.get(key, key) for key in said.keys if key not in positions]:
            directions[~built_in] = self.match.directions(text.encode(others))
        place, event, name = self.kinds @ directions.T > _OF_A_KIND
        occasion = event | (place & ~built_in) | _dated(said)
        matches = self.match.matches(
            np.einsum("td,td->t", said.typed.T @ said.features, directions)
        )
        agreed = matches >= _AGREEMENT * said.counts
        return Meanings(directions, built_in | (agreed & ~occasion & ~name), occasion)


def without_text(said: Statements) -> Meanings:
    tags = len(said.keys)
    directions = np.zeros((tags, said.features.shape[1]), np.float32)
    return Meanings(directions, np.zeros(tags, bool), _dated(said))


def _dated(said: Statements) -> Booleans:
    return np.array([_YEAR.search(key) is not None for key in said.keys], bool)
