"""What reading reports about files."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

Precision = Literal["year", "month"]

MAX_TEXT_LENGTH = 2000  # of a title or a caption
EXCLUDED = "excluded"


class UnreadableFile(Exception):
    """A file cannot be used. `str(error)` is the cause, in plain words."""


@dataclass(frozen=True, slots=True)
class Keyword:
    """A tag as someone typed it, in NFC, and its parents from the root down."""

    name: str
    parents: tuple[str, ...] = ()


class Details(NamedTuple):
    """What a file or a manifest's row says of a photo, besides keywords and the date."""

    titles: tuple[str, ...] = ()
    captions: tuple[str, ...] = ()
    places: tuple[str, ...] = ()  # as typed: the spot, city, region and country
    position: tuple[float, float] | None = None  # latitude and longitude
    nearby: tuple[str, ...] = ()  # the position's town, region and country
    rating: int | None = None  # 1 to 5 stars, or −1 for a rejected photo
    camera: str | None = None
    precision: Precision | None = None  # set if no more of the date is known

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Details":
        values: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in stored.items()
        }
        return cls(**values)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value}


@dataclass(frozen=True, slots=True)
class Listing:
    """What a manifest says about one photo of one owner."""

    manifest: Path
    line: int
    owner: str | None = None
    taken: datetime | None = None
    keywords: tuple[Keyword, ...] = ()
    removed: tuple[str, ...] = ()
    shared: bool | None = None
    dropped: tuple[str, ...] = ()  # file keywords taken off without being called wrong
    title: str | None = None
    caption: str | None = None
    id: str | None = None  # a site's own, for a photo that it announces
    precision: Precision | None = None

    @property
    def signature(self) -> str:
        """Changes with what it says, wherever it stands."""
        keywords = [(keyword.name, *keyword.parents) for keyword in self.keywords]
        said = str(self.taken), keywords, self.removed, self.shared, self.dropped
        texts = (self.title, self.caption) if self.title or self.caption else ()
        return sign((*said, *texts, *filter(None, [self.precision])))

    @property
    def details(self) -> Details:
        titles, captions = ((text,) if text else () for text in (self.title, self.caption))
        return Details(titles, captions, precision=self.precision)

    def joined(self, later: "Listing") -> "Listing":
        """With a later row about the same photo."""
        return replace(
            self,
            taken=self.taken or later.taken,
            precision=self.precision if self.taken else later.precision,
            keywords=tuple(dict.fromkeys(self.keywords + later.keywords)),
            removed=tuple(dict.fromkeys(self.removed + later.removed)),
            shared=later.shared if self.shared is None else self.shared,
            dropped=tuple(dict.fromkeys(self.dropped + later.dropped)),
            title=self.title or later.title,
            caption=self.caption or later.caption,
        )


class Leader(NamedTuple):
    """A file that, by its name, may be shown in place of another."""

    path: Path
    is_edit: bool  # rather than the same picture in another format


@dataclass(frozen=True, slots=True)
class Candidate:
    """A file that may be a photo."""

    path: Path  # absolute
    companions: tuple[Path, ...] = ()  # its XMP sidecars and Takeout or Flickr JSON
    signature: str = ""  # changes with the file or a companion
    modified: float = 0.0  # the newest mtime of the file and its companions
    listing: Listing | None = None
    name: str | None = None  # the one that it came with, if it is stored under another
    root: Path | None = None  # the added folder that it lies in
    mount: Path | None = None  # where its drive is mounted
    leaders: tuple[Leader, ...] = ()


@dataclass(frozen=True, slots=True)
class Announced:
    """A manifest's row about a photo that lies on another machine."""

    listing: Listing
    source: str  # an s3:// or http(s):// address, as it was typed


@dataclass(frozen=True, slots=True)
class Problem:
    """A bad manifest row, a missing path or an unreadable folder."""

    path: Path
    cause: str
    # Whose photo it would have been, if a manifest says.
    owner: str | None = None


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that the user should hear of, though nothing failed."""

    path: Path
    text: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """A video or another file that is no photo: counted, and named on request."""

    path: Path
    reason: str = "not a photo"


@dataclass(frozen=True, slots=True)
class Inventory:
    """The folders that were looked through, and the files in them that may be photos."""

    roots: frozenset[Path]
    files: frozenset[Path] = frozenset()

    def root_of(self, path: Path) -> Path | None:
        """The outermost one that holds it."""
        return next((each for each in (*path.parents[::-1], path) if each in self.roots), None)


@dataclass(frozen=True, slots=True)
class Description:
    """What a photo and its companions say together."""

    width: int  # upright
    height: int
    media_type: str
    taken: datetime | None  # the wall clock at capture, without a zone
    keywords: tuple[Keyword, ...]
    warnings: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()  # tags that a sidecar says the owner removed
    complete: bool = True  # False when a sidecar or a metadata block could not be read
    damage: str | None = None  # what is wrong with its pixels, if it can be shown all the same
    details: Details = field(default_factory=Details)
    # The camera's own clock, whatever a sidecar or the file's name says.
    moment: datetime | None = None
    dated_by_name: bool = False
    deleted: bool = False  # it lay in the trash of Google Photos
    # The texts of each list of keywords, by file: "" for the photo, a sidecar's name, or "json".
    # A file of which something could not be read is left out.
    keyword_lists: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)

    @property
    def remarks(self) -> list[str]:
        """All that the user should hear of."""
        damage = [f"it is damaged, and shows only in part: {self.damage}"] if self.damage else []
        return [*damage, *self.warnings]


def sign(state: object) -> str:
    return hashlib.blake2b(ascii(state).encode(), digest_size=12).hexdigest()
