"""The whole of `tagrank add` into a new library, beside the float32 baseline.

python -m benchmarks.importing MANIFEST_OR_FOLDER [--keep NEW_FOLDER]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from indexer.reading.discovery import discover
from indexer.reading.records import Candidate

_BASELINE_PHOTOS = 40


def add(source: Path, library: Path) -> tuple[float, float]:
    """Its seconds, and its peak memory in GB."""
    command = [sys.executable, "-m", "tagrank", "add", str(source)]
    started = time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | {"TAGRANK_LIBRARY": str(library)})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("tagrank add failed")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def baseline(paths: list[Path]) -> float:
    """In a process of its own, since a child's peak memory starts from its parent's."""
    command = [sys.executable, "-m", "benchmarks.encoder_baseline", *paths[:_BASELINE_PHOTOS]]
    return float(subprocess.check_output(command).split()[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--keep", type=Path, help="where to leave the library")
    options = parser.parse_args()
    paths = [each.path for each in discover([options.source]) if isinstance(each, Candidate)]
    with tempfile.TemporaryDirectory() as scratch:
        # One photo first, so that the model is downloaded and its graphs are cached.
        add(paths[0], Path(scratch, "warm-up"))
        before = baseline(paths)
        seconds, memory = add(options.source, options.keep or Path(scratch, "library"))
        after = baseline(paths)
    rate = len(paths) / seconds
    print(f"baseline: {before:.2f} photos a second before, {after:.2f} after")
    print(f"add: {len(paths):,} photos in {seconds:.0f} s, {rate:.2f} a second, {memory:.2f} GB")
    print(f"ratio: {2 * rate / (before + after):.2f}")
