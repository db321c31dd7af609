"""Finding the photos behind the paths that a user names."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from indexer.reading.records import Candidate, Keyword, Listing, Notice, Problem, Skipped


def discover(
    paths: Iterable[Path], exclude: Iterable[Path] = ()
) -> Iterator[Candidate | Problem | Notice | Skipped]:
    for path in map(Path.absolute, paths):
        if path in exclude:
            continue
        if path.is_dir():
            yield from discover(sorted(p for p in path.iterdir() if p.name[0] != "."), exclude)
        elif path.suffix == ".jsonl":
            for line, row in enumerate(map(json.loads, path.read_bytes().splitlines()), 1):
                keywords = tuple(map(Keyword, row.get("tags", ())))
                listing = Listing(path, line, row.get("owner"), None, keywords)
                yield _candidate(path.parent / row["path"], listing)
        elif path.suffix.lower() in {".jpg", ".jpeg", ".png"}:
            yield _candidate(path, None)
        else:
            yield Skipped(path)


def _candidate(path: Path, listing: Listing | None) -> Candidate | Problem:
    try:
        status = path.stat()
    except OSError as error:
        return Problem(path, str(error.strerror))
    return Candidate(path, (), f"{status.st_size}:{status.st_mtime_ns}", status.st_mtime, listing)
