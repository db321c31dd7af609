"""The papers' own features, for the experiments that reproduce them."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tagger.arrays import Floats
from tagger.encoders.classic import pyramids, voting
from tagger.encoders.classic.pixels import Pixels

_CODEBOOK_PHOTOS = 100


def voting_features(pixels: Callable[[int], Pixels], photos: int) -> list[Floats]:
    """COLOR, CSLBP and GIST, each (photos, d)."""
    kinds = voting.color, voting.cslbp, voting.gist
    rows = [[kind(image) for kind in kinds] for image in map(pixels, range(photos))]
    return [np.stack(column) for column in zip(*rows, strict=True)]


def pyramid_matches(
    pixels: Callable[[int], Pixels], training: Sequence[int], batches: Sequence[Sequence[int]]
) -> Iterator[Floats]:
    """W (M, M) for each batch of ids, with visual words from the `training` photos."""
    sample = [pyramids.dense_sift(pixels(id)) for id in training[:_CODEBOOK_PHOTOS]]
    codebook = pyramids.fit_codebook(sample)
    for batch in batches:
        descriptors = (pyramids.dense_sift(pixels(id)) for id in batch)
        rows = np.stack([pyramids.spatial_pyramid(each, codebook) for each in descriptors])
        yield pyramids.intersection_kernel(rows, rows)
