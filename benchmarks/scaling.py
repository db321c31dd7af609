"""The cost of a photo as a synthetic library grows, beside that at the first size.

python -m benchmarks.scaling NEW_FOLDER --photos 10000 100000 --owners 10

Each step adds photos up to the next size, retrains, and rescores all the older ones.
"""

import argparse
import resource
import time
from pathlib import Path

from benchmarks.synthetic import World
from indexer.library import Library
from indexer.settings import Settings


def main(folder: Path, sizes: list[int], owners: int, batch_size: int) -> None:
    with Library(Settings.from_environment(library=folder)) as library:
        world, costs = World(library, owners, batch_size), []
        print("  photos  CPU ms a photo  CPU ratio  kB a photo  peak MB")
        for start, stop in zip([0, *sizes], sizes, strict=False):
            before = time.process_time() - world.seconds_inventing
            world.grow(start, stop)
            costs.append((time.process_time() - world.seconds_inventing - before) / (stop - start))
            stored = sum(p.stat().st_size for p in folder.rglob("*") if "models" not in p.parts)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(
                f"{stop:8,} {costs[-1] * 1000:15.1f} "
                f"{costs[-1] / costs[0]:10.2f} {stored / stop / 1000:11.1f} {peak:8.0f}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--owners", type=int, default=10)
    parser.add_argument("--batch-size", type=int, default=12)
    options = parser.parse_args()
    main(options.folder, options.photos, options.owners, options.batch_size)
