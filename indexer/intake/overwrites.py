"""What became of a photo whose path holds other bytes now. docs/sharing.md has the rule."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from indexer.catalog import sources
from indexer.catalog.database import Catalog
from indexer.catalog.sources import Occupant
from indexer.intake.arrivals import Arrival, Overwrite, location_of
from indexer.photo_files import PhotoFiles
from indexer.reading.records import UnreadableFile
from indexer.thumbnails import SHORTER_SIDE

# Each thread may hold a large photo.
_DECODERS = min(os.cpu_count() or 1, 4)


def judge_overwrites(
    catalog: Catalog, files: PhotoFiles, arrivals: Sequence[Arrival]
) -> list[Arrival]:
    """The arrivals, each with its `overwrite`. It decodes, so call it outside a transaction."""
    with catalog.reading() as connection:
        known = sources.occupants(connection, [location_of(each.path) for each in arrivals])

    def judged(arrival: Arrival) -> Arrival:
        former = known.get((arrival.owner, location_of(arrival.path)))
        if former is None or former.photo.digest == arrival.digest:
            return arrival
        return replace(arrival, overwrite=_judge(files, former, arrival))

    with ThreadPoolExecutor(_DECODERS) as pool:
        return list(pool.map(judged, arrivals))


def _judge(files: PhotoFiles, occupant: Occupant, arrival: Arrival) -> Overwrite:
    # Pillow is slow to import, and a folder without changes does not need it.
    from indexer.intake.resemblance import is_made_from, shows_nothing_new
    from indexer.reading.pixels import load_pixels

    former, taken = occupant
    now, side = arrival.description, SHORTER_SIDE["thumbnail"]
    same_moment = taken is not None and taken == now.taken and not now.dated_by_name
    try:
        with files.on_disk(files.reduced(former.digest, "thumbnail")) as thumbnail:
            old = load_pixels(thumbnail, side)
        new = load_pixels(arrival.path, side)
    except (UnreadableFile, OSError):
        other_moment = taken and now.taken and taken != now.taken
        return Overwrite(former.digest, "replaced" if other_moment else "edited")

    if is_made_from(old, new, related=same_moment):
        return Overwrite(former.digest, "resaved" if shows_nothing_new(old, new) else "edited")
    # Neither a tight crop nor the rest of a cut-off file looks like what was there.
    cropped = same_moment and now.width * now.height < former.width * former.height
    completed = former.damage and (now.width, now.height) == (former.width, former.height)
    return Overwrite(former.digest, "edited" if cropped or completed else "replaced")
