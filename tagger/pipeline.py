"""The default pipeline, from features to ranked tags."""

import zipfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from typing import BinaryIO, Self

import numpy as np
from scipy.special import expit

from tagger.arrays import Floats
from tagger.encoders.interface import TextTower
from tagger.photos import Photo
from tagger.ranking import RankedTag, Ranking

MAX_TRAINING_PHOTOS = 6000
MAX_HISTORY = 5000
FORMAT = 0


class StaleModel(Exception):
    """The file is damaged, or another version wrote it. Train again."""


class Tagger:
    def __init__(self, keys: Sequence[str], text: TextTower | None) -> None:
        self._keys, self._text = list(keys), text

    @classmethod
    def train(
        cls,
        photos: Sequence[Photo],
        text: TextTower | None,
        names: Mapping[str, str],
        shared: Set[str],
    ) -> Self:
        return cls(sorted(shared), text)

    def save(self, file: BinaryIO) -> None:
        np.savez(file, format=FORMAT, keys=np.array(self._keys, str))

    @classmethod
    def load(cls, file: BinaryIO, text: TextTower | None) -> Self:
        try:
            stored = np.load(file)
            if stored["format"] != FORMAT:
                raise StaleModel("another version wrote the model")
            return cls(stored["keys"].tolist(), text)
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
            raise StaleModel("the model is damaged") from error

    def rank(
        self,
        photos: Sequence[Photo],
        histories: Mapping[str, Sequence[Photo]],
        names: Mapping[str, str],
    ) -> list[Ranking]:
        return [self._rank(photo, histories.get(photo.owner, ()), names) for photo in photos]

    def _rank(self, photo: Photo, history: Sequence[Photo], names: Mapping[str, str]) -> Ranking:
        keys = sorted({*self._keys, *self.important_tags(history)} - photo.typed - photo.removed)
        scores = self._scores(keys, photo.features[None], history, names)[0]
        tags = [RankedTag(key, 1.0, "owner") for key in sorted(photo.typed)[:200]]
        tags += [RankedTag(keys[i], float(scores[i]), "visual") for i in np.argsort(-scores)[:50]]
        leading = [tag.key for tag in tags[:10]]
        return Ranking(tags, {tag.key: tag.confidence for tag in tags[:10]}, leading, leading)

    def _scores(
        self,
        keys: Sequence[str],
        features: Floats,
        history: Sequence[Photo],
        names: Mapping[str, str],
    ) -> Floats:
        scores = np.zeros((len(features), len(keys)))
        if self._text and keys:
            vectors = self._text.encode([names.get(key, key) for key in keys])
            scores = expit(self._text.logits(features @ vectors.T) + 6)
        columns = {key: column for column, key in enumerate(keys)}
        for example in history:
            alike = expit(30 * (features @ example.features - 0.85))
            for key in example.typed & columns.keys():
                scores[:, columns[key]] = np.maximum(scores[:, columns[key]], alike)
        return scores

    def confidences(
        self, key: str, photos: Sequence[Photo], history: Sequence[Photo], names: Mapping[str, str]
    ) -> Floats:
        features = np.stack([photo.features for photo in photos])
        return self._scores([key], features, history, names)[:, 0]

    def describe(self, phrase: str) -> tuple[Floats, Callable[[Floats], Floats]]:
        if (text := self._text) is None:
            raise ValueError("these features have no text tower")
        return text.encode([phrase])[0], lambda cosines: expit(text.logits(cosines) + 6)

    def important_tags(self, history: Sequence[Photo]) -> list[str]:
        counts = Counter(key for photo in history for key in sorted(photo.typed))
        return [key for key, _ in counts.most_common()]
