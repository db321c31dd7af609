"""What the library tells a viewer."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from indexer.catalog.facts import FIRST_OWNER as FIRST_OWNER
from indexer.catalog.progress import State as State
from indexer.search.facts import FactKind as FactKind
from tagger.ranking import Source

# Ids are stored in 64 bits, but pages and many readers of JSON round any number above this.
MAX_ID = 2**53 - 1

Sort = Literal["relevance", "confidence", "date"]


@dataclass(frozen=True)
class Tag:
    name: str
    confidence: float
    source: Source
    confident: bool
    from_photo: int | None


@dataclass(frozen=True)
class Photo:
    id: int
    name: str
    # For the operator and for sending the file. It must never reach a page or the API.
    path: Path
    media_type: str
    owner: str
    taken: datetime | None
    width: int
    height: int
    batch: int
    shared: bool
    trashed: bool
    # Whether the file is the library's own copy of an upload.
    uploaded: bool
    # What is wrong with a file that can be shown only in part.
    damage: str | None = None
    # Whether its file was deleted from a folder that is still there.
    missing: bool = False
    # A site's own id for it.
    item: str | None = None


@dataclass(frozen=True)
class Details:
    """What a photo's files say, as far as the viewer may know it."""

    title: str | None = None
    caption: str | None = None
    # As typed into a file.
    places: Sequence[str] = ()
    camera: str | None = None
    # 1 to 5 stars, or −1 for a rejected photo.
    rating: int | None = None
    # Set if no more than that is known of the date.
    precision: Literal["year", "month"] | None = None
    # The rest is for the owner alone. `nearby` has the names of the position.
    position: tuple[float, float] | None = None
    nearby: Sequence[str] = ()
    folders: Sequence[str] = ()


@dataclass(frozen=True)
class File:
    """The file that is shown has the number 0. A RAW file, or an edit's original, follows it."""

    number: int
    name: str


@dataclass(frozen=True)
class TaggedPhoto:
    photo: Photo
    state: State
    tags: list[Tag]
    removed: list[str]
    details: Details = Details()
    files: Sequence[File] = ()


@dataclass(frozen=True)
class Hit:
    photo: Photo
    score: float
    confidence: float


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    total: int
    cursor: str | None
    # Parts of the query that the library does not have, and that the text tower matched.
    free_text: list[str]
    did_you_mean: str | None
    # False if the query only filters, so that there are no possible matches to add.
    graded: bool = True


@dataclass(frozen=True)
class Reason:
    """One query tag's part in a photo's score: −rank + 1/length."""

    name: str
    rank: int
    length: int
    score: float


@dataclass(frozen=True)
class MatchedFact:
    kind: FactKind
    text: str


@dataclass(frozen=True)
class Look:
    """The model's confidence that a photo shows a phrase, or looks like another photo."""

    phrase: str | None
    photo: int | None
    confidence: float


@dataclass(frozen=True)
class Explanation:
    tags: list[Reason]
    facts: list[MatchedFact]
    looks: list[Look]
    score: float
    # Whether its tags match on several sides of an OR.
    alternatives: bool


@dataclass(frozen=True)
class Count:
    name: str
    count: int


@dataclass(frozen=True)
class Completion:
    """A tag or a year, the query with it added, and how many photos that finds."""

    name: str
    count: int
    query: str


@dataclass(frozen=True)
class Facets:
    tags: list[Count]
    years: list[Count]


@dataclass(frozen=True)
class Batch:
    id: int
    owner: str
    title: str
    # Of the photos that the viewer sees.
    size: int
    shared_size: int
    covers: list[Photo]

    @property
    def shared(self) -> bool:
        return self.shared_size > 0


@dataclass(frozen=True)
class Review:
    """How a tag stands among the viewer's own photos."""

    name: str
    doubtful: list[Hit]
    confirmed: int
    rejected: int
    inferred: int
    # True until the last answers have reached the other photos.
    learning: bool


@dataclass(frozen=True)
class Vocabulary:
    frequent: list[Count]
    important: list[str]


@dataclass(frozen=True)
class Edit:
    """A change to tags. Its id undoes it."""

    id: int
    photos: int
    # Photos that the edit, or its undoing, has yet to reach.
    pending: int = 0
    undone: bool = False


@dataclass(frozen=True)
class Upload:
    photo: Photo
    # False if the owner already had these bytes.
    new: bool
    warnings: list[str]
    # Whether it was in the trash until this upload.
    restored: bool = False


@dataclass(frozen=True)
class Failure:
    # The whole path for the operator, and only the file's name for others.
    file: str
    cause: str
    at: datetime
    # None if the file never became a photo.
    photo: int | None
    # To dismiss it by. None for a job other than encoding, which can only be tried again.
    id: str | None = None


@dataclass(frozen=True)
class Status:
    photos: int
    # Photos that have not been tagged yet.
    waiting: int
    # Work owed, by stage.
    queue: dict[str, int]
    # Why the queue is held up, if it is.
    obstacle: str | None
    failed: int
    failures: list[Failure]
    # Photos that got in although a part of them is missing.
    damaged: Sequence[Failure] = ()
