"""A second `add` of unchanged files, and how quickly commands start.

python -m benchmarks.commands [--files 50000]

The baselines are a walk that only reads each file's status, and Python importing the libraries that
every command needs.
"""

import argparse
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from indexer.catalog.jobs import Stage
from indexer.catalog.tables import jobs
from indexer.intake.adding import Intake, find
from indexer.library import Library
from indexer.pipeline.waiting import finish_work
from indexer.settings import Settings

_WALK = "import sys, pathlib; [p.stat() for p in pathlib.Path(sys.argv[1]).rglob('*')]"


def fill(folder: Path, count: int) -> None:
    """Register tiny files in folders of 100. Encoding them would tell nothing, so it is let off."""
    Image.new("RGB", (32, 32)).save(jpeg := io.BytesIO(), "JPEG")
    for number in range(count):
        (album := folder / f"album {number // 100}").mkdir(parents=True, exist_ok=True)
        (album / f"IMG_{number}.jpg").write_bytes(jpeg.getvalue() + str(number).encode())
    with Library(Settings.from_environment()) as library:
        intake = Intake(library)
        intake.register(intake.select_changed(find(library, [folder])))
        with library.catalog.writing() as connection:
            connection.execute(jobs.delete().filter_by(stage=Stage.ENCODE))
        finish_work(library)


def seconds(*arguments: str | Path) -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    count = parser.parse_args().files
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TAGRANK_LIBRARY"] = str(Path(scratch, "library"))
        fill(folder := Path(scratch, "photos"), count)
        walk, again = seconds("-c", _WALK, folder), seconds("-m", "tagrank", "add", folder)
        print(f"add, {count:,} unchanged: {again:.2f} s, {again / walk:.1f}× a walk ({walk:.2f} s)")
        bare = seconds("-c", "import click, sqlalchemy")
        for command in (["search", "dog"], ["search", "dog -cat"], ["status"], ["--help"]):
            taken = seconds("-m", "tagrank", *command)
            print(f"{' '.join(command)}: {taken:.2f} s, {taken / bare:.1f}× imports ({bare:.2f} s)")
