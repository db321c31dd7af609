"""The photos that show a phrase, or look like another photo, among those that a viewer may see."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from sqlalchemy import select

from indexer.access.viewing import Viewing
from indexer.catalog import facts
from indexer.catalog.tables import batches
from indexer.errors import Unavailable
from indexer.query.syntax import MAX_MODEL_PHOTOS
from tagger.ranking import CONFIDENT

if TYPE_CHECKING:
    from tagger.arrays import Floats

# The least confidence for a phrase, and the least cosine for a photo, by `possible`.
_SHOWS = {False: CONFIDENT, True: 0.02}
_ALIKE = {False: 0.7, True: 0.5}


class Likeness(Viewing):
    """NumPy and the models load only when they are asked for, since most searches are tags."""

    def showing(self, phrase: str, *, possible: bool) -> Mapping[int, float]:
        import numpy as np

        from tagger.encoders.interface import EncoderError

        with self.catalog.reading() as connection:
            if facts.get(connection, "model") is None:
                return {}
        models = self.library.models
        if models.encoder().text is None or (tagger := models.tagger()) is None:
            return {}
        try:
            vector, confidence_of = tagger.describe(phrase)
        except EncoderError as error:
            raise Unavailable(str(error)) from error
        cosines = self._nearest([vector], MAX_MODEL_PHOTOS)
        confidences = confidence_of(np.fromiter(cosines.values(), np.float32)).tolist()
        found = zip(cosines, confidences, strict=True)
        return {id: confidence for id, confidence in found if confidence >= _SHOWS[possible]}

    def similar(self, photo_id: int, *, possible: bool) -> Mapping[int, float]:
        near = self.near([photo_id], MAX_MODEL_PHOTOS).items()
        return {id: min(cosine, 1.0) for id, cosine in near if cosine >= _ALIKE[possible]}

    def near(self, ids: Sequence[int], most: int) -> Mapping[int, float]:
        """{id: cosine} of the other photos that lie nearest to any of these."""
        from indexer.catalog import examples

        with self.catalog.reading() as connection:
            encoder = facts.get(connection, "encoder")
            visible = self.rows(connection, ids)
            found = examples.load(connection, encoder["name"], visible) if encoder else []
        if not found:
            return {}
        cosines = self._nearest([photo.features for photo in found], most + len(ids))
        return {id: cosine for id, cosine in cosines.items() if id not in ids}

    def _nearest(self, vectors: Sequence["Floats"], most: int) -> Mapping[int, float]:
        import numpy as np

        within = None
        if self.viewer is not None:
            with self.catalog.reading() as connection:
                within = connection.scalars(select(batches.c.id).where(self.sees_batch())).all()
        return self.library.neighbours.nearest(np.stack(vectors), most, within)
