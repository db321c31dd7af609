"""Photos and words made of random directions, in which every right answer is known."""

import zlib
from collections import Counter
from itertools import count

import numpy as np

from tagger.kernels import unit
from tagger.parameters import Parameters, Refinement
from tagger.photos import Photo
from tagger.pipeline import Tagger

SIZE = 256


def direction(name):
    random = np.random.default_rng(zlib.crc32(name.lower().encode()))
    return unit(random.normal(size=(1, SIZE)).astype(np.float32))[0]


class Text:
    parameters = Parameters(
        ordinary=None,
        word=np.array([[-1.5, 1, 1.7, 0]] * 2),
        sentence=np.array([[-1.5, 1, 1.7, 0]] * 2),
        related=np.array([[0, 1, 0.9, 0.3, -2]] * 2),
        fusion=np.array([[-0.3, 1, 0, 0.3, 0.1], [-1.5, 0.7, 0.4, 0, 0.4]]),
        refinement=Refinement(1, 0.1, 8, np.array([5, -4])),
    )

    def encode(self, words, bare=False):
        return unit(np.array([direction(word) + direction("any text") for word in words]))


class World:
    """As with SigLIP, two unrelated photos have a cosine of about one half."""

    def __init__(self):
        self._random, self._ids = np.random.default_rng(0), count()

    def photo(self, shows="", typed="", removed="", owner="ann", batch=None, **weights):
        """A word in `shows` is recognizable. `weights` add looks that no word describes."""
        id = next(self._ids)
        noise = unit(self._random.normal(size=(1, SIZE)))[0]
        weights = dict.fromkeys(shows.split(), 0.7) | weights
        content = noise + sum(weight * direction(name) for name, weight in weights.items())
        features = unit(np.array([direction("any photo") + unit(content[None])[0]], np.float32))[0]
        batch = 10_000 + id if batch is None else batch
        return Photo(
            id, owner, batch, features, frozenset(typed.split()), frozenset(removed.split())
        )

    def photos(self, number, *arguments, **options):
        return [self.photo(*arguments, **options) for _ in range(number)]


def train(photos, text=Text(), without=frozenset()):  # noqa: B008
    owners = Counter(key for key, _ in {(key, p.owner) for p in photos for key in p.typed})
    shared = {key for key, number in owners.items() if number >= 3}
    return Tagger.train(photos, text, {}, shared, without)


def retagged(tagger, key, photos, history):
    return np.array([tag.confidence for tag in tagger.retag(key, photos, history, {})])


def histories(photos):
    said = [photo for photo in photos if photo.typed or photo.removed]
    return {photo.owner: [each for each in said if each.owner == photo.owner] for photo in said}


class Ranked:
    """A library's rankings, by a tagger that trained on it unless one is given."""

    def __init__(self, photos, tagger=None):
        tagger = tagger or train(photos)
        self.of = dict(zip(photos, tagger.rank(photos, histories(photos), {}), strict=True))

    def keys(self, photo):
        return [tag.key for tag in self.of[photo].tags]

    def tag(self, photo, key):
        return next((tag for tag in self.of[photo].tags if tag.key == key), None)

    def given(self, key):
        """The photos on which the tag is inferred and confident."""
        tags = {photo: self.tag(photo, key) for photo in self.of}
        return {p for p, tag in tags.items() if tag and tag.confident and tag.source != "owner"}

    def mentions(self, key):
        """The photos that have the tag anywhere, the stages' own lists included."""
        return {
            photo
            for photo, ranking in self.of.items()
            if key in {*self.keys(photo), *ranking.afsvm, *ranking.refined, *ranking.personal}
        }
