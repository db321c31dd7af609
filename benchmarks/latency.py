"""How long a person waits for an upload of 12 photos and for a correction, as `serve` works.

python -m benchmarks.latency LIBRARY PHOTO_FOLDER [--owner NAME]

It changes the library, so give it a copy, or one from benchmarks.scaling. The baseline is an empty
library in the same run. The first round loads the models, and is not counted.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from more_itertools import chunked
from sqlalchemy import select

from indexer.access.editing import Editor
from indexer.access.monitoring import Monitor
from indexer.access.uploading import Uploader
from indexer.catalog.jobs import Stage, Urgency
from indexer.catalog.tables import jobs
from indexer.library import Library
from indexer.pipeline.background import working
from indexer.settings import Settings

ROUNDS, PHOTOS = 6, 12
MEASURES = "an upload", "a correction reaches other photos", "its own batch is ranked again"


def measure(folder: Path, files: Sequence[Path], owner: str) -> tuple[int, list[float]]:
    uploads, lessons, corrections = [], [], []
    with Library(Settings.from_environment(library=folder)) as library, working(library):
        for number, some in enumerate(chunked(files, PHOTOS)):
            started, ids = time.perf_counter(), []
            for path in some:
                with path.open("rb") as file:
                    added = Uploader(library, owner).add(file, path.name, group=str(number))
                ids.append(added.photo.id)
            uploads.append(wait(library, Urgency.WAITED_FOR) - started)
            wait(library, Urgency.UPKEEP)

            started = time.perf_counter()
            Editor(library, owner).tag(ids[:1], add=[f"Name {ids[0]}"])
            lessons.append(wait(library, Urgency.WAITED_FOR, [Stage.TEACH, Stage.INDEX]) - started)
            corrections.append(wait(library, Urgency.WAITED_FOR) - started)
            wait(library, Urgency.UPKEEP)
        size = Monitor(library, None).status().photos
    return size, [statistics.median(each[1:]) for each in (uploads, lessons, corrections)]


def wait(library: Library, least: Urgency, stages: Sequence[Stage] = tuple(Stage)) -> float:
    owed = select(jobs).where(jobs.c.urgency <= least, jobs.c.stage.in_(stages)).limit(1)
    while True:
        with library.catalog.reading() as connection:
            if not connection.execute(owed).first():
                return time.perf_counter()
        time.sleep(0.03)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--owner", default="owner 0")
    options = parser.parse_args()
    files = sorted(options.photos.rglob("*.jpg"))[: ROUNDS * PHOTOS]
    with tempfile.TemporaryDirectory() as empty:
        results = [measure(each, files, options.owner) for each in (Path(empty), options.library)]
    (few, baselines), (many, times) = results
    for name, before, now in zip(MEASURES, baselines, times, strict=True):
        print(f"{name}: {before:.2f} s at {few}, {now:.2f} s at {many:,} ({now / before:.1f}×)")
