"""The parts of a model, each fetched, built or loaded when it is first needed."""

import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from tagger.encoders.siglip.checkpoint import Checkpoint
from tagger.encoders.siglip.download import locate
from tagger.encoders.siglip.store import Store

if TYPE_CHECKING:
    from tagger.encoders.siglip.runtime import Session

# Raise this with any change to a graph or to a word's vector: it retires what is cached.
CACHE_VERSION = 5

T = TypeVar("T")


def once(load: Callable[[], T]) -> Callable[[], T]:
    """Loads at the first call, while other threads wait. A failed load is tried again."""
    lock, cached = threading.Lock(), cache(load)

    def get() -> T:
        with lock:
            return cached()

    return get


class Model:
    def __init__(self, spec: str, cache: Path, threads: int | None) -> None:
        self._threads = threads
        self.checkpoint = once(lambda: Checkpoint(locate(spec)))
        self.store = once(
            lambda: Store(cache / f"siglip-{self.checkpoint().fingerprint}-{CACHE_VERSION}")
        )
        self.image_tower = once(lambda: self._load("image"))
        self.text_tower = once(lambda: self._load("text"))

    def _load(self, tower: str) -> "Session":
        from tagger.encoders.siglip.runtime import Session

        # Texts are kept in lower case, so none has this key.
        key = tower.upper()
        if not (graph := self.store().get(key)):
            from tagger.encoders.siglip.towers import image_tower, text_tower

            build = image_tower if tower == "image" else text_tower
            graph = build(self.checkpoint())
            self.store().put(key, graph)
        return Session(graph, self._threads)
