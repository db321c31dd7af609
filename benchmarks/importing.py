"""The whole of `tagrank add` into a new library, beside the float32 baseline.

python -m benchmarks.importing MANIFEST_OR_FOLDER [--against CHECKOUT] [--rounds 3]

The two checkouts take turns, so that a machine whose speed drifts treats them alike.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from indexer.reading.discovery import discover
from indexer.reading.records import Candidate

_BASELINE_PHOTOS = 40


def add(source: Path, checkout: Path) -> tuple[float, float]:
    """Its seconds, and its peak memory in GB."""
    with tempfile.TemporaryDirectory() as library:
        settings = {"TAGRANK_LIBRARY": library, "PYTHONPATH": str(checkout), "TQDM_DISABLE": "1"}
        command = [sys.executable, "-m", "tagrank", "add", str(source.resolve())]
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=checkout, env=os.environ | settings)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("tagrank add failed")
        return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def baseline(paths: list[Path]) -> float:
    """In a process of its own, since a child's peak memory starts from its parent's."""
    command = [sys.executable, "-m", "benchmarks.encoder_baseline", *paths[:_BASELINE_PHOTOS]]
    return float(subprocess.check_output(command).split()[0])


def main(source: Path, checkouts: list[Path], rounds: int) -> None:
    paths = [each.path for each in discover([source]) if isinstance(each, Candidate)]
    # One photo first, so that the model is downloaded and its graphs are cached.
    for checkout in checkouts:
        add(paths[0], checkout)
    baselines, runs = [], []
    for _ in range(rounds):
        baselines.append(baseline(paths))
        runs.append([add(source, checkout) for checkout in checkouts])
    print(f"{len(paths):,} photos. The baseline: {median(baselines):.2f} a second")
    for checkout, results in zip(checkouts, zip(*runs, strict=True), strict=True):
        rates = [len(paths) / seconds for seconds, _ in results]
        print(
            f"{checkout}: {median(rates):.2f} a second ({min(rates):.2f} to {max(rates):.2f}), "
            f"ratio {median(rates) / median(baselines):.2f}, {max(gb for _, gb in results):.2f} GB"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--against", type=Path, help="another checkout of Tagrank")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    others = [options.against.resolve()] if options.against else []
    main(options.source, [Path(__file__).parents[1], *others], options.rounds)
