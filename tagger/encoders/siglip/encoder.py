"""SigLIP behind the `Encoder` interface."""

import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling
from threadpoolctl import ThreadpoolController

from tagger import regions
from tagger.arrays import Floats
from tagger.encoders.interface import Encoded
from tagger.encoders.siglip.download import is_hub_name
from tagger.encoders.siglip.model import Model
from tagger.encoders.siglip.text import SiglipText

# Raise this when photos' features change so much that stored ones must be computed again.
FEATURES_VERSION = 1

_limiting, _thread_pools = threading.Lock(), cache(ThreadpoolController)


class SiglipEncoder:
    def __init__(self, spec: str, cache: Path, threads: int | None = None) -> None:
        self._spec = spec
        self._model = Model(spec, cache, threads)
        self.text = SiglipText(self._model)

    @property
    def name(self) -> str:
        model = self._spec if is_hub_name(self._spec) else self._model.checkpoint().fingerprint
        return f"siglip:{model}:{FEATURES_VERSION}"

    @property
    def side(self) -> int:
        return self._model.checkpoint().vision.image_size

    def prepare(self, image: Image) -> NDArray[Any]:
        """Bytes (patches, values of a patch). The photo is squeezed square, as in training."""
        checkpoint = self._model.checkpoint()
        side, patch = checkpoint.vision.image_size, checkpoint.vision.patch_size
        resampling = checkpoint.preprocessor.get("resample", Resampling.BICUBIC)
        grid = side // patch
        pixels = np.asarray(image.resize((side, side), resampling))[: grid * patch, : grid * patch]
        return pixels.reshape(grid, patch, grid, patch, 3).swapaxes(1, 2).reshape(grid**2, -1)

    def encode(self, prepared: Sequence[NDArray[Any]]) -> list[Encoded]:
        outputs = self._model.image_tower().run(prepared) if len(prepared) else ()
        return [Encoded(rows[0].copy(), _pack_beside_tower(rows[1:])) for rows in outputs]


def _pack_beside_tower(vectors: Floats) -> bytes:
    """On one thread: BLAS's others would spin after each call, on cores that the tower needs."""
    # The limit is the whole process's, and overlapping ones would leave it in force.
    with _limiting, _thread_pools().limit(limits=1):
        return regions.pack(vectors)
