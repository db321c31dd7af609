"""Whether files that are named like one shot are one. Cameras use their numbers again."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from indexer.catalog import sources
from indexer.catalog.database import Catalog
from indexer.catalog.sources import Source
from indexer.intake.arrivals import Arrival, location_of
from indexer.reading.records import Leader, UnreadableFile
from indexer.thumbnails import SHORTER_SIDE

# Some cameras stamp each file as they write it.
_ONE_MOMENT = timedelta(seconds=2)


def judge_pairs(catalog: Catalog, arrivals: Sequence[Arrival]) -> list[Arrival]:
    """The arrivals, each with its `shown_as`. It may decode, so call it outside a transaction."""
    locations = {location_of(leader.path) for each in arrivals for leader in each.leaders}
    if not locations:
        return list(arrivals)
    with catalog.reading() as connection:
        known = sources.at_locations(connection, locations)

    def judged(arrival: Arrival) -> Arrival:
        for leader in arrival.leaders:
            source = known.get((arrival.owner, location_of(leader.path)))
            if source and _is_one_shot(arrival, leader, source):
                return replace(arrival, shown_as=leader.path)
        return arrival

    return list(map(judged, arrivals))


def _is_one_shot(arrival: Arrival, leader: Leader, source: Source) -> bool:
    own = arrival.description
    times = [each for each in (None if own.dated_by_name else own.taken, own.moment) if each]
    cameras = {own.details.camera, (source.details or {}).get("camera")} - {None}
    if times and source.taken:
        return len(cameras) < 2 and any(abs(each - source.taken) <= _ONE_MOMENT for each in times)
    # An editor may drop the date. Without one, only a RAW file and an edit have a reason to match.
    return (leader.is_edit or own.media_type == "image/x-dcraw") and _look_alike(arrival, leader)


def _look_alike(arrival: Arrival, leader: Leader) -> bool:
    # Pillow is slow to import, and a folder without changes does not need it.
    from indexer.intake.resemblance import is_made_from
    from indexer.reading.pixels import load_pixels

    try:
        old, new = (load_pixels(each.path, SHORTER_SIDE["thumbnail"]) for each in (arrival, leader))
    except UnreadableFile:
        return False
    return is_made_from(old, new, related=True)
