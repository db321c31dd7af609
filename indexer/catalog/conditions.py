"""The conditions that several of the catalog's queries share. Who sees what is decided here."""

from pathlib import Path

from sqlalchemy import ColumnElement, select, true

from indexer.catalog.tables import batches, photos

LISTED = photos.c.standing == "listed"
SHARED = photos.c.shared_in.is_not(None)
SEEN_BY_ALL = SHARED & LISTED
# A batch is seen for as long as one of its photos is.
BATCH_SEEN_BY_ALL = (
    select(photos.c.id)
    .where(photos.c.batch_id == batches.c.id, SEEN_BY_ALL)
    .correlate(batches)
    .exists()
)


def owned_by(viewer: str | None, owner: ColumnElement[str]) -> ColumnElement[bool]:
    return true() if viewer is None else owner == viewer


def photo_seen_by(viewer: str | None) -> ColumnElement[bool]:
    """Their own in any state, and the listed ones that others have shared."""
    return (owned_by(viewer, photos.c.owner) & (photos.c.standing != "reference")) | SEEN_BY_ALL


def batch_seen_by(viewer: str | None) -> ColumnElement[bool]:
    return owned_by(viewer, batches.c.owner) | BATCH_SEEN_BY_ALL


def is_upload(path: ColumnElement[Path]) -> ColumnElement[bool]:
    """Whether it begins with "uploads"."""
    return path.between(Path("uploads"), Path("uploadt"))


def is_in_folder(path: ColumnElement[Path]) -> ColumnElement[bool]:
    """Whether it is absolute: no upload's, nor the mark of an original that a site keeps."""
    return ~is_upload(path) & ~path.between(Path("items"), Path("itemt"))
