"""What is learned from a whole library, and stored between trainings."""

import zlib
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import BinaryIO, Self

import numpy as np

from tagger import storage
from tagger.arrays import Floats, Integers
from tagger.inverted_file import features_of
from tagger.photos import Photo
from tagger.similarity import Similarity
from tagger.visual.rare_tags import NEGATIVES
from tagger.visual.recognition import Learned, recognize
from tagger.words.kinds import Interpreter
from tagger.words.lexicon import Lexicon, without_twins
from tagger.words.text_match import Pictures

# Raise this when a stored model's arrays change, in layout or in meaning.
_FORMAT = 5
_SAMPLE = 300
MAX_TRAINING_PHOTOS = 6000


@dataclass(frozen=True)
class Model:
    built_in: list[str]
    similarity: Similarity
    learned: Learned | None
    prevalence: Floats  # the share of photos that show each shared word
    negatives: Integers  # the ids of the photos against which rare tags are trained
    without: list[str]  # the stages that are left out

    @classmethod
    def fit(
        cls,
        photos: Sequence[Photo],
        interpreter: Interpreter,
        names: Mapping[str, str],
        shared: Set[str],
        without: Set[str],
    ) -> Self:
        photos = list(map(without_twins, photos))
        sample, built_in = photos[:: len(photos) // _SAMPLE + 1], list(interpreter.built_in)
        similarity = Similarity.fit(features_of(photos), interpreter.animals(Pictures.of(sample)))
        sampled = len(photos) >= MAX_TRAINING_PHOTOS
        learned = Learned.fit(photos, interpreter, similarity, names, shared, without, sampled)
        lexicon = _lexicon(built_in, learned)
        words = lexicon.open_to(())
        keys, tags = lexicon.keys(words), lexicon.tags[words]
        seen = recognize(sample, keys, tags, interpreter, similarity, learned)
        prevalence = seen.confidence.mean(axis=0)
        return cls(built_in, similarity, learned, prevalence, _negatives(photos), sorted(without))

    def lexicon(self) -> Lexicon:
        return _lexicon(self.built_in, self.learned)

    def write(self, file: BinaryIO) -> None:
        storage.write(file, self, _FORMAT)

    @classmethod
    def read(cls, file: BinaryIO) -> Self:
        return storage.read(file, cls, _FORMAT)


def _negatives(photos: Sequence[Photo]) -> Integers:
    """Tagged photos first. Most stay from one training to the next, so tags share their support."""
    shuffled = sorted(photos, key=lambda photo: (not photo.typed, zlib.crc32(b"%d" % photo.id)))
    return np.array([photo.id for photo in shuffled[:NEGATIVES]], np.int64)


def _lexicon(built_in: Sequence[str], learned: Learned | None) -> Lexicon:
    keys, owners = (learned.inverted.keys, learned.owners) if learned else ([], [])
    return Lexicon(built_in, keys, owners)
