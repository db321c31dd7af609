"""What reading reports about files."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path


class UnreadableFile(Exception):
    """A file cannot be used. `str(error)` is the cause, in plain words."""


@dataclass(frozen=True, slots=True)
class Keyword:
    """A tag as someone typed it, in NFC, and its parents from the root down."""

    name: str
    parents: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Listing:
    """What a manifest says about one photo of one owner."""

    manifest: Path
    line: int
    owner: str | None = None
    taken: datetime | None = None
    keywords: tuple[Keyword, ...] = ()
    removed: tuple[str, ...] = ()
    shared: bool = False
    dropped: tuple[str, ...] = ()  # file keywords taken off without being called wrong


@dataclass(frozen=True, slots=True)
class Candidate:
    """A file that may be a photo."""

    path: Path  # absolute
    companions: tuple[Path, ...] = ()  # its XMP sidecars and Takeout or Flickr JSON
    signature: str = ""  # changes with the file, a companion, or what the listing says
    modified: float = 0.0  # the newest mtime of the file and its companions
    listing: Listing | None = None


@dataclass(frozen=True, slots=True)
class Problem:
    """A bad manifest row, a missing path or an unreadable folder."""

    path: Path
    cause: str


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that the user should hear of, though nothing failed."""

    path: Path
    text: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """A video or another file that is no photo: counted, not named."""

    path: Path


@dataclass(frozen=True, slots=True)
class Description:
    """What a photo, its companions and its listing say together."""

    width: int  # upright
    height: int
    media_type: str
    taken: datetime | None  # the wall clock at capture, without a zone
    keywords: tuple[Keyword, ...]
    warnings: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()  # tags that the listing or a sidecar says the owner removed
    complete: bool = True  # False when a sidecar or a metadata block could not be read
