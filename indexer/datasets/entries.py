"""What a manifest or a folder says about its photos."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from indexer.errors import Refused
from indexer.reading.dates import most_trusted
from indexer.reading.description import describe
from indexer.reading.discovery import discover
from indexer.reading.manifests import Row, read_rows, to_listings
from indexer.reading.records import Keyword, Listing, Notice, Problem, Skipped, UnreadableFile

T = TypeVar("T")

_UNNAMED_OWNER = "the owner"

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Entry:
    path: Path | None
    id: str | None
    owner: str
    taken: datetime | None
    keywords: tuple[Keyword, ...]
    removed: tuple[str, ...]


def read_photos(source: Path) -> list[Entry]:
    """The photos as `tagrank add` reads them. One that cannot be read is named and left out."""
    entries = []
    for candidate in reporting(discover([source])):
        try:
            said = describe(candidate)
        except UnreadableFile as error:
            log.warning("%s: %s", candidate.path, error)
            continue
        listed = candidate.listing or Listing(source, 0)
        owner, taken = listed.owner or _UNNAMED_OWNER, most_trusted(listed, said.taken)
        keywords, removed = listed.keywords + said.keywords, listed.removed + said.removed
        entries.append(Entry(candidate.path, None, owner, taken, keywords, removed))
    return entries


def read_rows_alone(manifest: Path) -> list[Entry]:
    """An entry for every row, with no photo opened. A lost row would shift the features."""
    rows = list(_strictly(read_rows(manifest)))
    return [
        Entry(
            locate(manifest, written) if written.strip() else None,
            text_of(row, "id"),
            listing.owner or _UNNAMED_OWNER,
            listing.taken,
            listing.keywords,
            listing.removed,
        )
        for row, (written, listing) in zip(
            rows, _strictly(to_listings(manifest, rows)), strict=True
        )
    ]


def locate(listed_in: Path, written: str) -> Path:
    return Path(os.path.normpath(listed_in.absolute().parent / written.strip().replace("\\", "/")))


def value_of(row: Row, name: str) -> object:
    return next((value for key, value in row.values.items() if key.strip().lower() == name), None)


def text_of(row: Row, name: str) -> str | None:
    return value.strip() or None if isinstance(value := value_of(row, name), str) else None


def reporting(found: Iterable[T | Problem | Notice | Skipped]) -> Iterator[T]:
    for each in found:
        if isinstance(each, Problem):
            log.warning("%s: %s", each.path, each.cause)
        elif isinstance(each, Notice):
            log.warning("%s: %s", each.path, each.text)
        elif not isinstance(each, Skipped):
            yield each


def _strictly(found: Iterable[T | Problem | Notice]) -> Iterator[T]:
    for each in found:
        if isinstance(each, Problem):
            raise Refused(f"{each.path}: {each.cause}")
        yield from reporting([each])
