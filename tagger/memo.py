"""What was worked out from a short history, kept for that owner's next photo."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from tagger.photos import Photo

T = TypeVar("T")

SHORT_HISTORY = 200
_OWNERS = 32


class Memo:
    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self._results:
            self._results[key] = work()
        return self._results[key]


class Memos:
    def __init__(self) -> None:
        self._latest = lru_cache(_OWNERS)(lambda _: Memo())

    def of(self, history: Sequence[Photo], keys: Sequence[str]) -> Memo:
        """It is empty unless the very same was said of the same photos before."""
        if not 0 < len(history) <= SHORT_HISTORY + 1:
            return Memo()
        said = tuple((p.id, p.owner, p.batch, p.typed, p.removed) for p in history)
        # A photo that is not saved has no id of its own.
        unsaved = tuple(photo.features.tobytes() for photo in history if photo.id < 0)
        return self._latest((said, unsaved, tuple(keys)))
