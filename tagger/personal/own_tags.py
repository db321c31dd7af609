"""What an owner's typed and removed tags say about the photo that they are on."""

from collections.abc import Sequence

import numpy as np

from tagger.arrays import Floats
from tagger.photos import Photo
from tagger.scores import Columns
from tagger.words.relations import keep_one_of_opposites, vocabulary

# How many times the odds of a word rise when the owner types it, or types one that implies it.
_TYPED_ODDS, _IMPLIED_ODDS = 5.0, 3.0
# However the photo looks, its owner is at least as likely right as wrong.
_TYPED_AT_LEAST = 0.5
# For a word that is not built in, the pixels only break ties.
_OTHER_DOUBT = 0.02


def with_own_tags(
    confidences: Floats, photos: Sequence[Photo], columns: Columns, built_in: int
) -> Floats:
    """(m, K). The first `built_in` columns are the built-in words.

    Pixels can cast doubt on a typed "dog", and so lower its rank, but hardly on a typed "Oma".
    """
    implies, confidences = vocabulary().implies, confidences.copy()
    for confidence, photo in zip(confidences, photos, strict=True):
        typed = columns.of(photo.typed)
        odds = np.ones(built_in, np.float32)
        for word in typed[typed < built_in]:
            odds[implies.indices[implies.indptr[word] : implies.indptr[word + 1]]] = _IMPLIED_ODDS
        odds[typed[typed < built_in]] = _TYPED_ODDS
        seen = confidence[:built_in]
        seen[:] = seen * odds / (seen * odds + 1 - seen)
        doubt = np.where(typed < built_in, 1, _OTHER_DOUBT) * (1 - confidence[typed])
        confidence[typed] = 1
        if built_in:
            keep_one_of_opposites(confidence[None], even=0.5)
        confidence[typed] = (1 - doubt).clip(_TYPED_AT_LEAST)
        confidence[columns.of(photo.removed)] = 0
    return confidences
