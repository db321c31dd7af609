"""The photos that show a phrase, or look like another photo, among those that a viewer may see."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from more_itertools import chunked

from indexer import admission
from indexer.access.viewing import Viewing
from indexer.catalog import examples, facts
from indexer.errors import Unavailable
from indexer.query.syntax import MAX_MODEL_PHOTOS
from tagger.arrays import Booleans, Floats
from tagger.encoders.interface import EncoderError
from tagger.photos import Photo
from tagger.ranking import CONFIDENT, POSSIBLE
from tagger.words.normal_forms import normal_form
from tagger.words.restraint import is_sensitive
from tagger.words.vocabulary import twins

if TYPE_CHECKING:
    from tagger.pipeline import Tagger

_MOST_SIMILAR = 500
_WORD = re.compile(r"\w+")
# A phrase judges so many photos at a time, and stops once fewer than this share of them match.
_AT_ONCE, _WORTH_GOING_ON = 1000, 0.01


class Likeness(Viewing):
    def showing(self, phrase: str, *, possible: bool) -> Mapping[int, float]:
        if is_sensitive(normal_form(phrase)):
            return {}
        photos, confidences = self._judge(phrase, (), MAX_MODEL_PHOTOS, _least(possible))
        return _cut_off(photos, confidences * _not_rejected(photos, phrase), possible)

    def showing_together(self, keys: Sequence[str]) -> Mapping[int, float]:
        """The photos that show these built-in words as one phrase."""
        if is_sensitive(phrase := " ".join(keys)):
            return {}
        photos, confidences = self._judge("", keys, _AT_ONCE, CONFIDENT)
        return _cut_off(photos, confidences * _not_rejected(photos, phrase), possible=False)

    def similar(self, photo_id: int, *, possible: bool) -> Mapping[int, float]:
        admission.enter(admission.MODELS)
        others = self._load(self.near([photo_id], _MOST_SIMILAR))
        if not others or (tagger := self._tagger()) is None:
            return {}
        [photo] = self._load([photo_id])
        alike = tagger.similarity(photo.features, np.stack([other.features for other in others]))
        return _cut_off(others, alike, possible)

    def near(self, ids: Sequence[int], most: int) -> Mapping[int, float]:
        """{id: cosine} of the other photos that lie nearest to any of these."""
        if not (found := self._load(ids)):
            return {}
        cosines = self._nearest([photo.features for photo in found], most + len(ids))
        return {id: cosine for id, cosine in cosines.items() if id not in ids}

    def _judge(
        self, text: str, parts: Sequence[str], most: int, least: float
    ) -> tuple[list[Photo], Floats]:
        """The nearest photos with their confidences, for as long as some reach the `least`.

        Only whole photos can be searched by nearness. Their regions are read a few at a time.
        """
        from tagger.words.phrases import Phrase  # Slow to import, and most searches do without.

        admission.enter(admission.MODELS)
        photos: list[Photo] = []
        confidences = [np.empty(0, np.float32)]
        with self.catalog.reading() as connection:
            encoded = facts.get(connection, "photos")
        if not encoded or (tower := self.library.models.encoder().text) is None:
            return photos, confidences[0]
        try:
            phrase = Phrase(tower, text, parts)
        except EncoderError as error:
            raise Unavailable(str(error)) from error
        for ids in self._by_nearness(phrase.direction, most):
            if some := self._load(ids, regions=True):
                confidences.append(phrase.confidence(some))
                photos += [replace(photo, regions=None) for photo in some]
                if (confidences[-1] >= least).mean() < _WORTH_GOING_ON:
                    break
        return photos, np.concatenate(confidences)

    def _by_nearness(self, direction: Floats, most: int) -> Iterator[Sequence[int]]:
        """Most phrases need only the first few, and an index finds those far sooner."""
        first = self._nearest([direction], min(most, _AT_ONCE))
        yield list(first)
        if len(first) == _AT_ONCE < most:
            cosines = self._nearest([direction], most)
            rest = sorted(cosines.keys() - first.keys(), key=cosines.__getitem__, reverse=True)
            yield from chunked(rest, _AT_ONCE)

    def _tagger(self) -> "Tagger | None":
        with self.catalog.reading() as connection:
            trained = facts.get(connection, "model")
        return self.library.models.tagger() if trained else None

    def _load(self, ids: Iterable[int], *, regions: bool = False) -> list[Photo]:
        with self.catalog.reading() as connection:
            encoder, visible = facts.get(connection, "encoder"), self.rows(connection, ids)
            if encoder is None:
                return []
            return examples.load(connection, encoder["name"], visible, regions=regions)

    def _nearest(self, vectors: Sequence[Floats], most: int) -> Mapping[int, float]:
        return self.library.neighbours.seen_by(self.viewer, np.stack(vectors), most)


def _not_rejected(photos: Sequence[Photo], phrase: str) -> Booleans:
    """A photo that lost the tag "dog" does not show "two dogs on a beach"."""

    def spaced(text: str) -> str:
        return f" {' '.join(map(normal_form, _WORD.findall(text)))} "

    words, removed = spaced(phrase), frozenset().union(*(photo.removed for photo in photos))
    wrong = {key for key in removed if any(spaced(twin) in words for twin in twins(key))}
    return np.array([photo.removed.isdisjoint(wrong) for photo in photos], bool)


def _least(possible: bool) -> float:
    return POSSIBLE if possible else CONFIDENT


def _cut_off(photos: Sequence[Photo], confidences: Floats, possible: bool) -> dict[int, float]:
    found = zip(photos, confidences.tolist(), strict=True)
    return {photo.id: each for photo, each in found if each >= _least(possible)}
