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
from indexer.catalog.jobs import Urgency
from indexer.catalog.tables import jobs
from indexer.library import Library
from indexer.pipeline.background import working
from indexer.settings import Settings

ROUNDS, PHOTOS = 6, 12


def measure(folder: Path, files: Sequence[Path], owner: str) -> tuple[int, float, float]:
    uploads, corrections = [], []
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
            Editor(library, owner).tag(ids[:1], add=[f"Name {number}"])
            corrections.append(wait(library, Urgency.WAITED_FOR) - started)
            wait(library, Urgency.UPKEEP)
        size = Monitor(library, None).status().photos
    return size, statistics.median(uploads[1:]), statistics.median(corrections[1:])


def wait(library: Library, least: Urgency) -> float:
    while True:
        with library.catalog.reading() as connection:
            if not connection.execute(select(jobs).where(jobs.c.urgency <= least).limit(1)).first():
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
    for size, upload, correction in results:
        print(
            f"{size:8,} photos: upload {upload:.2f} s ({upload / results[0][1]:.2f}×), "
            f"correction {correction:.2f} s ({correction / results[0][2]:.2f}×)"
        )
