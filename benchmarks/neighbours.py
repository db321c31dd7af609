"""pgvector's nearest 50 beside the exact ones, and the memory of a process that asks for them.

TAGRANK_DATABASE_URL=EMPTY_DATABASE python -m benchmarks.neighbours NEW_FOLDER KEPT/computed.npz

Each photo is a blend of three real ones, from the features that `benchmarks.fitting` keeps. One
owner has 1% of them. The index is built in bulk, which is far quicker than growing it.
"""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from sqlalchemy import text

from indexer.catalog import vector_index, vectors
from indexer.catalog.conditions import photo_seen_by
from indexer.library import Library
from indexer.pipeline.waiting import finish_work
from indexer.settings import Settings
from tagger.arrays import Floats
from tagger.encoders.interface import Encoded
from tagger.kernels import unit
from tagger.words.phrases import Phrase
from tagger.words.vocabulary import built_in_words

NEAREST, QUERIES, STEP = 50, 25, 5000

_ADD = text("""
    INSERT INTO photos
        (id, owner, identity, batch_id, path, name, media_type, width, height, standing, version)
    SELECT n, CASE WHEN n % 100 = 0 THEN 'few' ELSE 'most' END, n, 1, '', '', '', 1, 1, 'listed', 0
    FROM generate_series(CAST(:first AS integer), CAST(:last AS integer)) AS n
""")
_ASK = """
import pathlib, numpy
from indexer.library import Library
from indexer.settings import Settings
library = Library(Settings.from_environment(library=pathlib.Path({folder!r})))
for viewer in ("few", "most"):
    library.neighbours.seen_by(viewer, numpy.ones((1, {size})), 1000)
print(pathlib.Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
"""


def blends(real: Floats, count: int, seed: int) -> Floats:
    random = np.random.default_rng(seed)
    parts = real[random.integers(len(real), size=(count, 3))]
    noise = random.normal(size=(count, real.shape[1])) * 0.3 / real.shape[1] ** 0.5
    return unit(np.einsum("npd,p->nd", parts, [0.6, 0.25, 0.15]) + noise).astype(np.float32)


def grow(library: Library, real: Floats, start: int, stop: int) -> None:
    encoder = library.models.encoder().name
    with library.catalog.writing() as connection:
        vector_index.drop(connection)
    for first in range(start + 1, stop, STEP):
        encoded = dict(enumerate(map(Encoded, blends(real, STEP, first)), first))
        with library.catalog.writing() as connection:
            connection.execute(_ADD, {"first": first, "last": first + STEP - 1})
            vectors.store(connection, encoder, encoded)


def index(library: Library, size: int) -> None:
    with library.catalog.writing() as connection:
        vector_index.create(connection, library.models.encoder().name, size)
        definition = connection.scalar(
            text("SELECT pg_get_indexdef('embeddings_by_nearness'::regclass)")
        )
        connection.execute(text("DROP INDEX embeddings_by_nearness"))
        vector_index.owe_if_due(connection)
    finish_work(library)
    with library.catalog.writing() as connection:
        connection.execute(text(f"SET LOCAL maintenance_work_mem = '2GB'; {definition}; ANALYZE"))


def megabytes(folder: Path, size: int) -> float:
    code = _ASK.format(folder=str(folder), size=size)
    return int(subprocess.check_output([sys.executable, "-c", code])) / 1024


def compare(library: Library, viewer: str | None, targets: Floats) -> str:
    recalls, seconds, exact_seconds = [], [], []
    for target in targets[:, None]:
        # Once untimed, since the default 128 MB of shared buffers hold little of the index.
        library.neighbours.seen_by(viewer, target, NEAREST)
        started = time.perf_counter()
        found = library.neighbours.seen_by(viewer, target, NEAREST)
        between = time.perf_counter()
        with library.catalog.reading() as connection:
            allowed = photo_seen_by(viewer)
            exact = vector_index.nearest(connection, allowed, target, NEAREST, exact=True)
        seconds.append(between - started)
        exact_seconds.append(time.perf_counter() - between)
        recalls.append(len(found.keys() & exact.keys()) / NEAREST)
    ours, baseline = (1000 * statistics.median(each) for each in (seconds, exact_seconds))
    return f"recall {np.mean(recalls):.3f}, {ours:.0f} ms against {baseline:.0f}"


def main(folder: Path, real: Floats, sizes: list[int]) -> None:
    with Library(Settings.from_environment(library=folder)) as library:
        tower, size = library.models.encoder().text, real.shape[1]
        assert tower
        words = list(built_in_words())[:: len(built_in_words()) // QUERIES]
        phrases = np.stack([Phrase(tower, f"{word} in the evening").direction for word in words])
        with library.catalog.writing() as connection:
            connection.execute(text("INSERT INTO batches VALUES (1, 'most', '', '')"))
        for start, stop in zip([0, *sizes], sizes, strict=False):
            grow(library, real, start, stop)
            scanning = megabytes(folder, size)
            index(library, size)
            print(f"{stop:,} photos: {megabytes(folder, size):.0f} MB, and {scanning:.0f} without")
            for kind, targets in [("phrases", phrases), ("photos", blends(real, QUERIES, 0))]:
                for viewer, share in [("few", "1%"), (None, "all")]:
                    print(
                        f"  {kind} among {share}: {compare(library, viewer, targets)}", flush=True
                    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("features", type=Path)
    parser.add_argument("--photos", type=int, nargs="+", default=[30_000, 300_000])
    options = parser.parse_args()
    main(options.folder, np.load(options.features)["rows"], options.photos)
