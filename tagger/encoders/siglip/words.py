"""Word vectors on disk. A file a word needs no lock, and damage costs only that word."""

import hashlib
import uuid
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from tagger.arrays import Floats

WORDS_IN_MEMORY = 20_000


class WordCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # A miss raises, so it is not remembered: another process may add the word.
        self._remembered = lru_cache(WORDS_IN_MEMORY)(self._read)

    def get(self, text: str) -> Floats | None:
        try:
            return self._remembered(text)
        except (OSError, ValueError):
            return None

    def put(self, text: str, vector: Floats) -> None:
        """Does nothing on a full or read-only disk: the vector can be computed again."""
        path = self._path(text)
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        values = vector.astype("<f4").tobytes()
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(hashlib.sha256(values).digest() + values)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _read(self, text: str) -> Floats:
        content = self._path(text).read_bytes()
        checksum, values = content[:32], content[32:]
        if hashlib.sha256(values).digest() != checksum:
            raise ValueError("damaged word vector")
        return np.frombuffer(values, "<f4")

    def _path(self, text: str) -> Path:
        name = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
        return self._folder / name[:2] / name[2:]
