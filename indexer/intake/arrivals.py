"""A file that has been read, on its way into the catalog."""

import hashlib
import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from indexer.catalog.batches import Origin
from indexer.reading.dates import most_trusted
from indexer.reading.records import Description, Leader, Listing


class Overwrite(NamedTuple):
    """How a file's bytes relate to those that were last read at its path."""

    former_digest: str
    # "resaved" shows nothing that the former did not, and "replaced" is an unrelated picture.
    kind: Literal["resaved", "edited", "replaced"]


@dataclass(frozen=True)
class Arrival:
    owner: str
    path: Path
    name: str
    signature: str
    digest: str
    description: Description
    # The batch for a photo without a date.
    fallback: Origin
    listing: Listing | None = None
    reference: bool = False
    root: Path | None = None
    mount: Path | None = None
    leaders: tuple[Leader, ...] = ()
    # What a comparison with the catalog found.
    overwrite: Overwrite | None = None
    former_path: Path | None = None  # where its pixels lay with other metadata
    shown_as: Path | None = None  # the leader that is the same shot

    @property
    def location(self) -> str:
        return location_of(self.path)

    @property
    def taken(self) -> datetime | None:
        return most_trusted(self.listing, self.description.taken)


def location_of(path: Path, manifest: Path | None = None) -> str:
    """A key of fixed length for a file, or for its row in a manifest."""
    both = os.fsencode(path) + b"\0" + os.fsencode(manifest or "")
    return hashlib.blake2b(both, digest_size=16).hexdigest()


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
