"""SigLIP behind the `Encoder` and `TextTower` interfaces."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling
from tqdm import tqdm

from tagger.arrays import Floats
from tagger.encoders.siglip.checkpoint import Checkpoint
from tagger.encoders.siglip.download import is_hub_name, locate
from tagger.encoders.siglip.store import Store
from tagger.encoders.siglip.tokens import Tokenizer

if TYPE_CHECKING:
    from tagger.encoders.siglip.runtime import Session

# Raise this when photos' features change so much that stored ones must be computed again.
FEATURES_VERSION = 1
# Raise this with any change to a graph or to a word's vector: it retires what is cached.
CACHE_VERSION = 1
PROMPT = "a photo of {}."
WORDS_AT_ONCE = 64

T = TypeVar("T")


def _once(load: Callable[[], T]) -> Callable[[], T]:
    """Loads at the first call, while other threads wait. A failed load is tried again."""
    lock, cached = threading.Lock(), cache(load)

    def get() -> T:
        with lock:
            return cached()

    return get


class SiglipEncoder:
    def __init__(self, spec: str, cache: Path, threads: int | None = None) -> None:
        self._spec = spec
        self._checkpoint = _once(lambda: Checkpoint(locate(spec)))
        self._session = _once(lambda: _load("image", self._checkpoint(), cache, threads))
        self.text = SiglipText(self._checkpoint, cache, threads)

    @property
    def name(self) -> str:
        model = self._spec if is_hub_name(self._spec) else self._checkpoint().fingerprint
        return f"siglip:{model}:{FEATURES_VERSION}"

    @property
    def side(self) -> int:
        return self._checkpoint().vision.image_size

    def prepare(self, image: Image) -> NDArray[Any]:
        """Bytes (patches, values of a patch). The photo is squeezed square, as in training."""
        checkpoint = self._checkpoint()
        side, patch = checkpoint.vision.image_size, checkpoint.vision.patch_size
        resampling = checkpoint.preprocessor.get("resample", Resampling.BICUBIC)
        grid = side // patch
        pixels = np.asarray(image.resize((side, side), resampling))[: grid * patch, : grid * patch]
        return pixels.reshape(grid, patch, grid, patch, 3).swapaxes(1, 2).reshape(grid**2, -1)

    def encode(self, prepared: Sequence[NDArray[Any]]) -> Floats:
        if not len(prepared):
            return np.empty((0, self._checkpoint().vision.hidden_size), np.float32)
        return np.concatenate([*self._session().run({"patches": each} for each in prepared)])


class SiglipText:
    def __init__(self, checkpoint: Callable[[], Checkpoint], cache: Path, threads: int | None):
        self._checkpoint = checkpoint
        self._tokenizer = _once(lambda: Tokenizer(checkpoint()))
        self._session = _once(lambda: _load("text", checkpoint(), cache, threads))
        self._store = _once(lambda: _store(checkpoint(), cache))
        self._scale = _once(lambda: np.exp(checkpoint().tensor("logit_scale")).item())
        self._bias = _once(lambda: checkpoint().tensor("logit_bias").item())

    def encode(self, words: Sequence[str]) -> Floats:
        prompts = [PROMPT.format(word.lower()) for word in words]
        stored = {prompt: self._store().get(prompt) for prompt in prompts}
        vectors = {prompt: np.frombuffer(row, "<f4") for prompt, row in stored.items() if row}
        if missing := [prompt for prompt in stored if prompt not in vectors]:
            vectors |= self._compute(missing)
        rows = np.array([vectors[prompt] for prompt in prompts], np.float32)
        return rows.reshape(len(prompts), self._checkpoint().vision.hidden_size)

    def logits(self, cosines: Floats) -> Floats:
        return cosines * self._scale() + self._bias()

    def _compute(self, prompts: list[str]) -> dict[str, Floats]:
        tokenizer, session, vectors = self._tokenizer(), self._session(), {}
        with tqdm(
            desc="Learning words", total=len(prompts), unit="word", delay=1, disable=None
        ) as progress:
            for start in range(0, len(prompts), WORDS_AT_ONCE):
                chunk = prompts[start : start + WORDS_AT_ONCE]
                sizes = np.ones((1, self._checkpoint().text.max_position_embeddings), np.float32)
                jobs = ({"tokens": each[None], "sizes": sizes} for each in tokenizer.embed(chunk))
                for prompt, [vector] in zip(chunk, session.run(jobs), strict=True):
                    self._store().put(prompt, vector.astype("<f4").tobytes())
                    vectors[prompt] = vector
                progress.update(len(chunk))
        return vectors


def _store(checkpoint: Checkpoint, cache: Path) -> Store:
    return Store(cache / f"siglip-{checkpoint.fingerprint}-{CACHE_VERSION}")


def _load(tower: str, checkpoint: Checkpoint, cache: Path, threads: int | None) -> "Session":
    from tagger.encoders.siglip.runtime import Session

    store = _store(checkpoint, cache)
    if not (graph := store.get(tower)):
        from tagger.encoders.siglip.towers import image_tower, text_tower

        graph = image_tower(checkpoint) if tower == "image" else text_tower(checkpoint)
        store.put(tower, graph)
    return Session(graph, threads)
