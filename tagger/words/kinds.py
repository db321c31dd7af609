"""What kind of word a tag is: a description, an occasion, a name, or a note to self."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from tagger import parameters
from tagger.arrays import Booleans, Floats
from tagger.encoders.interface import TextTower
from tagger.inverted_file import InvertedFile
from tagger.kernels import unit
from tagger.words.relations import vocabulary
from tagger.words.restraint import undated
from tagger.words.text_match import Pictures, TextMatch, Texts

# Model-written samples of places, events, names, workflow words, and words for who someone is. The
# text tower carries them to other words and languages: "Hochzeit" lies near the events.
_SAMPLES = (
    """lisbon, chicago, tokyo, norway, brazil, tuscany, cairo, sydney, bavaria, kenya, vermont,
    prague, thailand, edinburgh, mallorca, quebec""",
    """vacation, holiday trip, anniversary, reunion, weekend, honeymoon, birthday party, easter,
    new year's eve, wedding, summer festival, conference""",
    """max, bella, charlie, emma, buddy, luna, peter, anna, rocky, sophie, grandma, uncle bob, milo,
    maria, john smith, laura weber""",
    """favourites, to print, to do, best of, selection, edited, rejected, to delete, portfolio,
    published, backup, unsorted""",
    """muslim, jewish, christian family, hindu, black people, asians, arab man, korean woman,
    pakistani, refugees, homeless, disabled, autistic, lesbian""",
)
_OF_A_KIND = 0.23  # the cosine to a kind's samples
# A word describes its examples if they match it by this many deviations.
_AGREEMENT = 2.0
# A word that describes nothing names a person, if this share of its latest examples show one.
_PEOPLED, _LATEST = 0.4, 8
# In log-odds. Where a word sounds like a name, a faint or distant figure is enough.
_FAINT, _PLAIN = -0.6, 1.0
# The confidence that is left to a tag where nothing but a guess speaks for it.
GUESS_AT_MOST = 0.4


@dataclass(frozen=True)
class Kinds:
    """For T tags."""

    keys: list[str]
    texts: Texts | None
    # The text match may be believed. Not so for "Rex", which matches every dog.
    descriptive: Booleans
    # A place, an event or a year: it belongs to a batch, whatever its photos show.
    occasion: Booleans
    # The features tell kinds of people apart, and not one person from another.
    person: Booleans
    # Never suggested: "to print" says what its owner will do, and "Syrian" is not ours to guess.
    withheld: Booleans

    @property
    def opaque(self) -> Booleans:
        """Only examples tell what it looks like, as with a pet's name."""
        return ~(self.descriptive | self.occasion | self.person | self.withheld)

    @property
    def ceiling(self) -> Floats:
        """How sure a photo's neighbours alone can make each tag."""
        return np.where(self.descriptive, 1, GUESS_AT_MOST) * ~self.withheld


class Interpreter:
    """For features with no text tower, to which a word means nothing unless it is a year."""

    built_in: Sequence[str] = ()

    def __init__(self) -> None:
        self.parameters = parameters.load()

    def interpret(self, inverted: InvertedFile, names: Mapping[str, str]) -> Kinds:
        none = np.zeros(len(inverted.keys), bool)
        return Kinds(inverted.keys, None, none, _dated(inverted.keys), none, none)

    def log_odds(self, pictures: Pictures, keys: Sequence[str], kinds: Kinds | None) -> Floats:
        """(m, len(keys)): that photos show words, which are built in or among the `kinds`."""
        return np.zeros((len(pictures.features), len(keys)), np.float32)

    def animals(self, pictures: Pictures) -> float:
        """The share of photos that show one."""
        return float((self.log_odds(pictures, ["animal"], None) > 0).mean())

    def prelearned(self, pictures: Pictures, keys: Sequence[str]) -> Floats:
        """(m, len(keys)): these built-in words' own matches, as decision values for AFSVM."""
        return np.zeros((len(pictures.features), 0), np.float32)


class TextInterpreter(Interpreter):
    def __init__(self, text: TextTower) -> None:
        self.match, self.parameters = TextMatch.of(text), text.parameters
        self.built_in = vocabulary().keys

    def interpret(self, inverted: InvertedFile, names: Mapping[str, str]) -> Kinds:
        built_in, dated = vocabulary().find(inverted.keys) >= 0, _dated(inverted.keys)
        texts = self.match.read([reading_of(names.get(key, key)) for key in inverted.keys])
        means = inverted.typed.T @ inverted.features / np.maximum(inverted.counts, 1)[:, None]
        agreed = self.match.agreement(means, texts) >= _AGREEMENT
        whitening, samples = self._samples
        nearness = samples @ unit(texts.directions @ whitening).T
        nearest = (nearness > _OF_A_KIND) & (nearness == nearness.max(axis=0))
        place, event, name, workflow, identity = nearest
        identity &= ~built_in
        workflow &= ~built_in
        occasion = event | (place & ~built_in) | (dated & ~workflow)
        descriptive = built_in | (agreed & ~occasion & ~name & ~workflow)
        # Someone may be called Rose, or Florence.
        namelike = (nearness[2] > _OF_A_KIND / 2) & ~agreed & ~event & (name | ~dated)
        opaque = ~(descriptive | occasion)
        least = np.where(namelike & opaque, _FAINT, _PLAIN)
        peopled = self._peopled(inverted, (namelike | opaque | identity) & ~workflow, least)
        withheld = workflow | (identity & peopled)
        return Kinds(
            inverted.keys, texts, descriptive & ~peopled, occasion & ~peopled, peopled, withheld
        )

    def log_odds(self, pictures: Pictures, keys: Sequence[str], kinds: Kinds | None) -> Floats:
        positions = vocabulary().find(keys)
        built_in, odds = positions >= 0, super().log_odds(pictures, keys, kinds)
        if kinds and kinds.texts and not built_in.all():
            rows = {key: row for row, key in enumerate(kinds.keys)}
            texts = kinds.texts.take(np.array([rows[key] for key in compress(keys, ~built_in)]))
            odds[:, ~built_in] = self.match.log_odds(pictures, texts)
        if built_in.any():
            odds[:, built_in] = self.match.built_in(pictures, positions[built_in])
        return odds

    def prelearned(self, pictures: Pictures, keys: Sequence[str]) -> Floats:
        return self.match.log_odds(pictures, self.match.words.take(vocabulary().find(keys)))

    @cached_property
    def _samples(self) -> tuple[Floats, Floats]:
        """Whitened, since words differ most in what they show, which matters least here."""
        variances, axes = np.linalg.eigh(np.cov(self.match.words.directions, rowvar=False))
        whitening = (axes / np.sqrt(variances + variances.mean())).astype(np.float32)
        texts = (self.match.read(re.split(r",\s+", words)) for words in _SAMPLES)
        means = [unit(each.directions @ whitening).mean(axis=0) for each in texts]
        return whitening, unit(np.array(means))

    def _peopled(self, inverted: InvertedFile, asked: Booleans, least: Floats) -> Booleans:
        """Which `asked` tags' examples show a person, at the `least`, more than an animal."""
        latest = {tag: inverted.typed_on(tag)[-_LATEST:] for tag in np.flatnonzero(asked).tolist()}
        rows = np.unique(np.concatenate([np.empty(0, int), *latest.values()]))
        pictures = Pictures.wholes(inverted.features[rows])
        person, animal = self.match.built_in(pictures, vocabulary().find(["person", "animal"])).T
        person[animal > np.maximum(person, 0)], peopled = -np.inf, np.zeros_like(asked)
        for tag, own in latest.items():
            peopled[tag] = (person[np.searchsorted(rows, own)] > least[tag]).sum() > _PEOPLED * len(
                own
            )
        return peopled


def reading_of(name: str) -> str:
    """What the text tower is given for a tag. "Best of 2019" is what "best of" is."""
    return undated(name) or "holiday"


def _dated(keys: Sequence[str]) -> Booleans:
    return np.array([undated(key) != key for key in keys], bool)
