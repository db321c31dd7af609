"""The global features behind the `Encoder` interface. They need no download, and know no words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from tagger.encoders.interface import Encoded
from tagger.kernels import unit


class ClassicEncoder:
    name = "classic:1"
    side = 128
    text = None

    def prepare(self, image: Image) -> NDArray[Any]:
        # Imported here, so that opening a library does not load OpenCV.
        from tagger.encoders.classic.retagging import global_features

        return global_features(np.asarray(image))

    def encode(self, prepared: Sequence[NDArray[Any]]) -> list[Encoded]:
        rows = np.array(prepared, np.float32).reshape(len(prepared), 426)
        return list(map(Encoded, unit(rows)))
