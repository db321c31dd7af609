"""Files that were both renamed and given other metadata, and so share only their pixels."""

import io
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from indexer.catalog import photos, sources
from indexer.catalog.database import Catalog
from indexer.catalog.sources import Occupant
from indexer.intake.arrivals import Arrival, Overwrite, location_of
from indexer.photo_files import PhotoFiles
from indexer.reading.records import UnreadableFile
from indexer.thumbnails import SHORTER_SIDE
from tagger.arrays import Floats

if TYPE_CHECKING:
    from PIL.Image import Image

# Pictures are compared at this size, where a thumbnail's compression stays below this many levels.
_GRID, _MOST_DIFFERENCE = (24, 24), 12


class Renamings:
    def __init__(self, catalog: Catalog, files: PhotoFiles, lost_now: Collection[int]) -> None:
        """Photos that went missing at an earlier scan count too."""
        self._catalog, self._files, self._lost_now = catalog, files, lost_now
        self._grids: dict[int, Floats | None] = {}
        self._claimed: set[int] = set()

    def judge(self, arrivals: Sequence[Arrival]) -> list[Arrival]:
        """The arrivals, each with its `former_path`. It decodes: call it outside a transaction."""
        return [self._judged(each) for each in arrivals]

    def _judged(self, arrival: Arrival) -> Arrival:
        now = arrival.description
        alike = self._lost.get((arrival.owner, now.width, now.height), ())
        if not alike or any(each.photo.digest == arrival.digest for each in alike):
            return arrival
        if now.taken and not now.dated_by_name:
            alike = [each for each in alike if each.taken in (now.taken, now.moment, None)]
        alike = [each for each in alike if each.photo.id not in self._claimed]
        if not (former := alike and self._with_same_pixels(arrival, alike)):
            return arrival
        self._claimed.add(former.photo.id)
        overwrite = Overwrite(former.photo.digest, "resaved")
        return replace(arrival, former_path=former.photo.path, overwrite=overwrite)

    def _with_same_pixels(self, arrival: Arrival, alike: Sequence[Occupant]) -> Occupant | None:
        # Pillow is slow to import, and a folder without changes does not need it.
        from indexer.intake.resemblance import shows_nothing_new
        from indexer.reading.pixels import load_pixels

        try:
            new = load_pixels(arrival.path, SHORTER_SIDE["thumbnail"])
        except UnreadableFile:
            return None
        grid = _grid(new)
        differences = [
            (np.abs(old - grid).max(), at)
            for at, each in enumerate(alike)
            if (old := self._grid_of(each)) is not None
        ]
        difference, at = min(differences, default=(np.inf, 0))
        old_picture = self._thumbnail(alike[at]) if difference < _MOST_DIFFERENCE else None
        return alike[at] if old_picture and shows_nothing_new(old_picture, new) else None

    @cached_property
    def _lost(self) -> dict[tuple[str, int, int], list[Occupant]]:
        """By owner and size."""
        with self._catalog.reading() as connection:
            ids = {*self._lost_now, *photos.missing_ids(connection)}
            lost = [
                each for each in photos.load(connection, ids).values() if each.path.is_absolute()
            ]
            occupants = sources.occupants(connection, {location_of(each.path) for each in lost})
        found = defaultdict(list)
        for each in occupants.values():
            if (photo := each.photo).id in ids and not self._files.has(photo.path):
                found[photo.owner, photo.width, photo.height].append(each)
        return found

    def _grid_of(self, occupant: Occupant) -> Floats | None:
        if (id := occupant.photo.id) not in self._grids:
            thumbnail = self._thumbnail(occupant)
            self._grids[id] = _grid(thumbnail) if thumbnail else None
        return self._grids[id]

    def _thumbnail(self, occupant: Occupant) -> "Image | None":
        from PIL import Image

        try:
            jpeg = self._files.read_reduced(occupant.photo.digest, "thumbnail")
            return Image.open(io.BytesIO(jpeg or b"")).convert("RGB")
        except OSError:
            return None


def _grid(picture: "Image") -> Floats:
    return np.asarray(picture.resize(_GRID), np.float32)
