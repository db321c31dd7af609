"""SigLIP behind the `TextTower` interface."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from more_itertools import chunked
from tqdm import tqdm

from tagger.arrays import Floats
from tagger.encoders.siglip.model import Model, once
from tagger.encoders.siglip.starter import starter_vectors
from tagger.encoders.siglip.tokens import Tokenizer, prompt

if TYPE_CHECKING:
    from tagger.parameters import Parameters

WORDS_AT_ONCE = 64
_WORDS_IN_MEMORY = 4096


class SiglipText:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._tokenizer = once(lambda: Tokenizer(model.checkpoint()))
        self._starter = once(lambda: starter_vectors(model.checkpoint()))
        self._unstored: dict[str, Floats] = {}  # on a full or read-only disk
        self._stored = lru_cache(_WORDS_IN_MEMORY)(self._read)

    def encode(self, words: Sequence[str], *, bare: bool = False) -> Floats:
        prompts = list(map(str.lower if bare else prompt, words))
        vectors = {text: self._known(text) for text in prompts}
        if missing := [text for text, vector in vectors.items() if vector is None]:
            vectors.update(zip(missing, self._compute(missing), strict=True))
        rows = np.array([vectors[text] for text in prompts], np.float32)
        return rows.reshape(len(prompts), self._model.checkpoint().vision.hidden_size)

    def is_known(self, word: str) -> bool:
        return self._known(prompt(word)) is not None

    @property
    def parameters(self) -> "Parameters":
        from tagger.parameters import load

        return load(self._model.checkpoint().fingerprint)

    def _known(self, text: str) -> Floats | None:
        if text in self._starter():
            return self._starter()[text]
        try:
            return self._stored(text)
        except KeyError:
            return self._unstored.get(text)

    def _read(self, text: str) -> Floats:
        """Raises, so that a word's absence is not remembered."""
        if not (stored := self._model.store().get(text)):
            raise KeyError(text)
        return np.frombuffer(stored, "<f4")

    def _compute(self, prompts: list[str]) -> list[Floats]:
        """Each vector is stored as it comes, so that an interrupted run loses none."""
        tokenizer, session = self._tokenizer(), self._model.text_tower()
        chunks = map(tokenizer.embed, chunked(prompts, WORDS_AT_ONCE))
        rows = chain.from_iterable(map(session.run, chunks))
        progress = tqdm(prompts, "Learning words", unit="word", delay=1, disable=None)
        vectors = []
        for text, vector in zip(progress, rows, strict=True):
            self._model.store().put(text, vector.astype("<f4").tobytes())
            if self._known(text) is None:
                self._unstored[text] = vector
            vectors.append(vector)
        return vectors
