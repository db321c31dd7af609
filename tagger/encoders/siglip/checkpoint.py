"""A SigLIP model as `transformers` saves it: settings, weights and tokenizer."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from safetensors import SafetensorError, safe_open

from tagger.arrays import Floats
from tagger.encoders.interface import EncoderError
from tagger.encoders.siglip.download import (
    CONFIG,
    PREPROCESSOR,
    TOKENIZERS,
    WEIGHTS,
    missing_files,
)


class Shape(NamedTuple):
    """A tower's settings. A saved model leaves out those that equal these defaults."""

    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    layer_norm_eps: float = 1e-6
    hidden_act: str = "gelu_pytorch_tanh"
    image_size: int = 224
    patch_size: int = 16
    max_position_embeddings: int = 64

    @classmethod
    def of(cls, config: dict[str, Any]) -> Self:
        return cls(**{key: config[key] for key in cls._fields if key in config})

    @property
    def patches(self) -> int:
        return (self.image_size // self.patch_size) ** 2


class Affine(NamedTuple):
    """x ↦ x·weightᵀ + bias, or x ↦ x ⊙ weight + bias for a layer norm."""

    weight: Floats
    bias: Floats

    def after(self, norm: "Affine") -> "Affine":
        """This linear layer with the preceding layer norm's scale and shift folded in."""
        return Affine(self.weight * norm.weight, self.bias + self.weight @ norm.bias)


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if missing := missing_files(folder):
            raise self.refusal(f"it lacks {', '.join(missing)}")
        config, self.preprocessor = self._json(CONFIG), self._json(PREPROCESSOR)
        if (kind := config.get("model_type")) != "siglip":
            raise self.refusal(f"its {CONFIG} gives the type {kind!r}")
        self.vision = Shape.of(config.get("vision_config", {}))
        self.text = Shape.of(config.get("text_config", {}))
        if other := {self.vision.hidden_act, self.text.hidden_act} - {Shape().hidden_act}:
            raise self.refusal(f"its activation is {other.pop()!r}")
        self.tokenizer = next(path for name in TOKENIZERS if (path := folder / name).is_file())
        positions = self.tensor("vision_model.embeddings.position_embedding.weight")
        if positions.shape != (self.vision.patches, self.vision.hidden_size):
            raise self.refusal(f"its {CONFIG} does not fit its weights")

    def refusal(self, cause: str) -> EncoderError:
        return EncoderError(f"{self.folder} is not a usable SigLIP model: {cause}.")

    def tensor(self, name: str) -> Floats:
        return self._read(name, [slice(None)])

    def affine(self, name: str) -> Affine:
        return Affine(self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"))

    def rows(self, name: str, indices: Sequence[int]) -> Floats:
        """Some rows of a tensor, without the rest: SigLIP 2's token table is 786 MB."""
        return self._read(name, [slice(index, index + 1) for index in indices])

    @cached_property
    def fingerprint(self) -> str:
        """Tells models apart, wherever they lie, by their settings and each tensor's first row."""
        digest = hashlib.sha256(repr((self.vision, self.text)).encode())
        try:
            with safe_open(self.folder / WEIGHTS, "numpy") as weights:
                for name in sorted(weights.keys()):
                    digest.update(weights.get_slice(name)[:1].tobytes())
        except (OSError, SafetensorError, TypeError) as error:
            raise self.refusal(f"{WEIGHTS} cannot be read ({error})") from error
        return digest.hexdigest()[:16]

    def _read(self, name: str, parts: Sequence[slice]) -> Floats:
        # The file is mapped anew for each tensor, so that its pages do not pile up in the process.
        try:
            with safe_open(self.folder / WEIGHTS, "numpy") as weights:
                tensor = weights.get_slice(name)
                return np.concatenate([tensor[part] for part in parts], dtype=np.float32)
        except (OSError, SafetensorError, TypeError) as error:
            raise self.refusal(f"{WEIGHTS} cannot be read ({error})") from error

    def _json(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / name).read_bytes()))
        except (OSError, TypeError, ValueError) as error:
            raise self.refusal(f"{name} cannot be read ({error})") from error
