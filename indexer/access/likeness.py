"""The photos that show a phrase, or look like another photo, among those that a viewer may see."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import select

from indexer import admission
from indexer.access.viewing import Viewing
from indexer.catalog import consent, examples, facts
from indexer.catalog.tables import batches
from indexer.errors import Unavailable
from indexer.query.syntax import MAX_MODEL_PHOTOS
from tagger.arrays import Floats
from tagger.encoders.interface import EncoderError
from tagger.photos import Photo
from tagger.ranking import CONFIDENT

if TYPE_CHECKING:
    from tagger.pipeline import Tagger

_POSSIBLE = 0.02
_MOST_SIMILAR = 500


class Likeness(Viewing):
    def showing(self, phrase: str, *, possible: bool) -> Mapping[int, float]:
        admission.enter(admission.MODELS)
        if (tagger := self._tagger()) is None or self.library.models.encoder().text is None:
            return {}
        try:
            vector, confidence_of = tagger.describe(phrase)
        except EncoderError as error:
            raise Unavailable(str(error)) from error
        cosines = self._nearest([vector], MAX_MODEL_PHOTOS)
        return _cut_off(cosines, confidence_of(np.fromiter(cosines.values(), np.float32)), possible)

    def similar(self, photo_id: int, *, possible: bool) -> Mapping[int, float]:
        admission.enter(admission.MODELS)
        others = self._load(self.near([photo_id], _MOST_SIMILAR))
        if not others or (tagger := self._tagger()) is None:
            return {}
        [photo] = self._load([photo_id])
        alike = tagger.similarity(photo.features, np.stack([other.features for other in others]))
        return _cut_off((other.id for other in others), alike, possible)

    def near(self, ids: Sequence[int], most: int) -> Mapping[int, float]:
        """{id: cosine} of the other photos that lie nearest to any of these."""
        if not (found := self._load(ids)):
            return {}
        cosines = self._nearest([photo.features for photo in found], most + len(ids))
        return {id: cosine for id, cosine in cosines.items() if id not in ids}

    def _tagger(self) -> "Tagger | None":
        with self.catalog.reading() as connection:
            trained = facts.get(connection, "model")
        return self.library.models.tagger() if trained else None

    def _load(self, ids: Iterable[int]) -> list[Photo]:
        with self.catalog.reading() as connection:
            encoder, visible = facts.get(connection, "encoder"), self.rows(connection, ids)
            return examples.load(connection, encoder["name"], visible) if encoder else []

    def _nearest(self, vectors: Sequence[Floats], most: int) -> Mapping[int, float]:
        within = None
        without: Sequence[int] = ()
        if self.viewer is not None:
            with self.catalog.reading() as connection:
                within = connection.scalars(select(batches.c.id).where(self.sees_batch())).all()
                without = consent.withheld_in_seen_batches(connection, self.viewer)
        return self.library.neighbours.nearest(np.stack(vectors), most, within, without)


def _cut_off(ids: Iterable[int], confidences: Floats, possible: bool) -> dict[int, float]:
    found = zip(ids, confidences.tolist(), strict=True)
    return {id: each for id, each in found if each >= (_POSSIBLE if possible else CONFIDENT)}
