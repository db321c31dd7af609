"""What the two parsers have in common."""

from collections.abc import Iterator
from typing import Any, NamedTuple

Lines = Iterator[tuple[int, str]]


class Row(NamedTuple):
    line: int
    values: dict[str, Any]


class BadManifest(Exception):
    """Nothing more can be read from it."""
