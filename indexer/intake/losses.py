"""The photos whose files were deleted from their folders. docs/files.md has the rule."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from more_itertools import chunked

from indexer.catalog import photos, rankings, reconciling, sources, standing
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Urgency
from indexer.intake.places import Places
from indexer.intake.presence import presence
from indexer.photo_files import PhotoFiles
from indexer.reading.records import Inventory

_PHOTOS_AT_ONCE = 200


def find_losses(catalog: Catalog, inventories: Iterable[Inventory]) -> dict[int, Path]:
    """The listed photos that have lost a file, each with the added folder in which it lay."""
    found = {}
    for inventory in inventories:
        with catalog.reading() as connection:
            expected = sources.expected_below(connection, inventory.roots)
        for photo_id, path, mount in expected:
            root = None if path in inventory.files else inventory.root_of(path)
            if root and presence(path, root, mount) == "gone":
                found[photo_id] = root
    return found


def record_losses(catalog: Catalog, files: PhotoFiles, losses: dict[int, Path]) -> int:
    """Call it once the moved files are registered. Returns how many photos are missing now."""
    with catalog.reading() as connection:
        by_owner = defaultdict(list)
        for photo in photos.load(connection, losses).values():
            by_owner[photo.owner].append(photo.id)
    count = 0
    for owner, ids in by_owner.items():
        for some in chunked(ids, _PHOTOS_AT_ONCE):
            with catalog.writing([owner]) as connection:
                places, missing, others = Places(connection, files), [], []
                for photo in photos.load(connection, some).values():
                    if (photo.owner, photo.standing) != (owner, "listed"):
                        continue
                    if places.has_lost(photo, losses[photo.id]):
                        missing.append(photo.id)
                    else:
                        places.leave_deleted(photo, losses[photo.id])
                        others.append(photo.id)
                standing.change(connection, missing, "missing", Urgency.IMPORT)
                reconciling.reconcile(connection, others, Urgency.IMPORT)
                rankings.publish(connection, others, Urgency.IMPORT)
            count += len(missing)
    return count
