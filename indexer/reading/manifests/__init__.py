"""Manifests: JSON lines or CSV that list photos with their owners, dates and tags."""

from collections.abc import Iterator
from pathlib import Path

from indexer.reading.manifests.listings import to_listings
from indexer.reading.manifests.records import Row
from indexer.reading.manifests.rows import read_rows
from indexer.reading.records import Listing, Notice, Problem

__all__ = ["Row", "read_manifest", "read_rows", "to_listings"]


def read_manifest(manifest: Path) -> Iterator[tuple[str, Listing] | Problem | Notice]:
    """Each row's path as it was written, with what the row says."""
    for each in to_listings(manifest, read_rows(manifest)):
        if isinstance(each, tuple) and not each[0].strip():
            yield Problem(manifest, f"line {each[1].line} has no path")
        else:
            yield each
