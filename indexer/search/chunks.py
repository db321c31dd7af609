from collections.abc import Iterable, Iterator
from itertools import islice

from indexer.search.interface import Change


def in_chunks(changes: Iterable[Change], size: int) -> Iterator[list[Change]]:
    """Like itertools.batched, which Python 3.11 lacks."""
    remaining = iter(changes)
    while chunk := list(islice(remaining, size)):
        yield chunk
