"""Labels: for some photos, every one of a set of words that the photo shows."""

import logging
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from more_itertools import map_reduce

from indexer.datasets.entries import Entry, locate, reporting, text_of, value_of
from indexer.errors import Refused
from indexer.reading.manifests import Row, read_rows, to_listings
from indexer.reading.records import Notice, Problem

log = logging.getLogger(__name__)


def read_labels(file: Path, entries: Sequence[Entry]) -> dict[Entry, set[str]]:
    """Each labelled entry's words, as written. A row names its photo by `path` or by `id`."""
    by_path = map_reduce((e for e in entries if e.path), lambda entry: _composed(entry.path))
    by_id = map_reduce(entries, lambda entry: entry.id)
    labels: dict[Entry, set[str]] = {}
    strangers = []
    for written, listing in reporting(to_listings(file, _as_manifest(file))):
        named = by_path.get(_composed(locate(file, written))) or by_id.get(written.strip(), [])
        for entry in named:
            labels.setdefault(entry, set()).update(word.name for word in listing.keywords)
        if not named:
            strangers.append(f"“{written}” on line {listing.line}")
    if strangers and not labels:
        raise Refused(
            f"{file}: none of its photos is among those to measure, such as {strangers[0]}. "
            "Paths are taken from the labels file's own folder."
        )
    if not any(labels.values()):
        raise Refused(f"{file}: no photo has a label.")
    if strangers:
        log.warning(
            "%s: left out %d rows whose photo is not among those to measure, such as %s",
            *(file, len(strangers), strangers[0]),
        )
    return labels


def _as_manifest(file: Path) -> Iterator[Row | Problem | Notice]:
    """Labels are written like tags, so the manifests' reader can read them."""
    for row in read_rows(file):
        if not isinstance(row, Row):
            yield row
        elif not (photo := text_of(row, "path") or text_of(row, "id")):
            yield Problem(file, f"line {row.line} has neither “path” nor “id”")
        elif not isinstance(labels := value_of(row, "labels"), list | str):
            yield Problem(file, f"line {row.line} has no list of “labels”")
        else:
            yield Row(row.line, {"path": photo, "tags": labels})


def _composed(path: Path | None) -> str:
    return unicodedata.normalize("NFC", str(path))
