"""SigLIP behind the `Encoder` interface."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling

from tagger import regions
from tagger.encoders.interface import Encoded
from tagger.encoders.siglip.download import is_hub_name
from tagger.encoders.siglip.model import Model
from tagger.encoders.siglip.text import SiglipText

# Raise this when photos' features change so much that stored ones must be computed again.
FEATURES_VERSION = 1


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
        return [Encoded(rows[0].copy(), regions.pack(rows[1:])) for rows in outputs]
