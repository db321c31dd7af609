"""The memory that all threads of a process share for reading photos."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

# The rest of a worker peaks at 1.2 GB, and both have to fit into 2 GB.
BUDGET = 900 * 2**20

# libvips reduces a picture as its rows pass by, and holds about this many of them.
_ROWS_HELD = 1200

_free = BUDGET
_freed = threading.Condition()
# The first in line keeps this while it waits, so that small photos cannot starve a large one.
_line = threading.Lock()


@contextmanager
def reserving(size: int) -> Iterator[None]:
    """Waits until that many bytes are free. A thread must hold only one reservation."""
    global _free
    size = min(size, BUDGET)
    with _line, _freed:
        _freed.wait_for(lambda: _free >= size)
        _free -= size
    try:
        yield
    finally:
        with _freed:
            _free += size
            _freed.notify()


def for_streaming(width: int, height: int, pixel_bytes: int) -> int:
    return width * min(_ROWS_HELD, 3 * height) * pixel_bytes
