"""Entries, features and labels put together as a library would hold them."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize, scale

from indexer.catalog.batches import MAX_BATCH, period
from indexer.catalog.words import OWNERS_TO_SHARE
from indexer.datasets import features
from indexer.datasets.entries import Entry, read_photos, read_rows_alone
from indexer.datasets.labels import read_labels
from indexer.errors import Refused
from indexer.intake.arrivals import digest_of
from indexer.reading.pixels import load_pixels
from indexer.reading.records import UnreadableFile
from indexer.settings import Settings
from tagger.encoders import DEFAULT_ENCODER, open_encoder
from tagger.encoders.interface import Encoded, TextTower
from tagger.evaluation.collection import Collection
from tagger.photos import Photo
from tagger.words.normal_forms import normal_form

# The measures hold matrices of photos by words. The tagger itself trains on far fewer.
MAX_PHOTOS = 20_000
_THUMBNAIL = 240

Progress = Callable[[str, int], AbstractContextManager[Any]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    collection: Collection
    entries: Sequence[Entry]  # by a photo's id
    origin: str  # of the features

    def thumbnail(self, id: int) -> bytes | None:
        if (path := self.entries[id].path) is None:
            return None
        try:
            image = load_pixels(path, _THUMBNAIL)
        except UnreadableFile:
            return None
        image.thumbnail((_THUMBNAIL, _THUMBNAIL))
        image.save(jpeg := BytesIO(), "JPEG", comment=b"")
        return jpeg.getvalue()


def from_pixels(
    source: Path, labels: Path | None, kept: Path, settings: Settings, progress: Progress
) -> Dataset:
    listed = _some(source, read_photos(source))
    # Before the slow part, so that a mistake in the labels costs no time.
    words = read_labels(labels, listed) if labels else {}
    paths = {entry: entry.path for entry in _newest(source, listed) if entry.path}
    digests = {entry: digest_of(path) for entry, path in paths.items()}
    files = {digest: paths[entry] for entry, digest in digests.items()}
    spec = settings.encoder or DEFAULT_ENCODER
    encoder = open_encoder(spec, settings.cache)
    with progress("Encoding", len(files)) as bar:
        rows = features.compute(files, encoder, kept, bar.update)
    entries = _some(source, [entry for entry in paths if digests[entry] in rows])
    encoded = [rows[digests[entry]] for entry in entries]
    collection = _collect(entries, encoded, encoder.text, words, settings)
    if spec == "classic":
        collection = replace(
            collection, pixels=lambda id: np.asarray(load_pixels(paths[entries[id]], _THUMBNAIL))
        )
    return Dataset(collection, entries, encoder.name)


def from_stored(manifest: Path, labels: Path | None, stored: Path, settings: Settings) -> Dataset:
    listed = _some(manifest, read_rows_alone(manifest))
    words = read_labels(labels, listed) if labels else {}
    entries = _newest(manifest, listed)
    row_of = {entry: row for row, entry in enumerate(listed)}
    order = [row_of[entry] for entry in entries]
    kinds = [kind[order] for kind in features.read_stored(stored, len(listed))]
    if len(kinds) > 1:
        # Each kind has a scale of its own, and should have an equal say.
        kinds = [scale(kind.astype(float)) / np.sqrt(kind.shape[1]) for kind in kinds]
    vectors = normalize(np.hstack(kinds)).astype(np.float32)
    text = _text_tower(stored, vectors.shape[1], settings) if len(kinds) == 1 else None
    collection = _collect(entries, list(map(Encoded, vectors)), text, words, settings)
    origin = f"{stored.name}, {f'by {settings.encoder}' if text else 'with no text tower'}"
    return Dataset(replace(collection, kinds=kinds if len(kinds) > 1 else ()), entries, origin)


def _text_tower(stored: Path, width: int, settings: Settings) -> TextTower | None:
    """Naming an encoder says that the stored features are its own."""
    text = open_encoder(settings.encoder, settings.cache).text if settings.encoder else None
    if text and (expected := text.encode(["photo"]).shape[1]) != width:
        raise Refused(
            f"{stored}: its rows have {width} numbers, but {settings.encoder} gives {expected}. "
            "Unset TAGRANK_ENCODER to measure without a text tower."
        )
    return text


def _some(source: Path, entries: list[Entry]) -> list[Entry]:
    if not entries:
        raise Refused(
            f"{source}: no photo could be read. A data set without pixels needs --features."
        )
    return entries


def _newest(source: Path, entries: Sequence[Entry]) -> list[Entry]:
    """Oldest first."""
    if len(entries) > MAX_PHOTOS:
        log.warning("%s: measuring the newest %d of %d photos", source, MAX_PHOTOS, len(entries))
    return sorted(entries, key=lambda entry: entry.taken or datetime.min)[-MAX_PHOTOS:]


def _collect(
    entries: Sequence[Entry],
    encoded: Sequence[Encoded],
    text: TextTower | None,
    labels: Mapping[Entry, set[str]],
    settings: Settings,
) -> Collection:
    names: dict[str, str] = {}

    def keys(typed: Sequence[str]) -> frozenset[str]:
        for name in typed:
            names.setdefault(normal_form(name), name)
        return frozenset(map(normal_form, typed)) - {""}

    photos = []
    batches = _batches(entries, settings.batch_hours)
    for id, (entry, batch, each) in enumerate(zip(entries, batches, encoded, strict=True)):
        removed = keys(entry.removed)
        typed = keys([keyword.name for keyword in entry.keywords]) - removed
        dated = entry.taken is not None
        photos.append(
            Photo(id, entry.owner, batch, each.whole, typed, removed, each.regions, dated)
        )
    truth = {id: keys(sorted(labels[e])) for id, e in enumerate(entries) if e in labels}
    return Collection(
        photos,
        text,
        names,
        sources=[str(entry.path or entry.id or "") for entry in entries],
        labels=truth,
        concepts=sorted(set().union(*truth.values())),
        owners_to_share=OWNERS_TO_SHARE,
    )


def _batches(entries: Sequence[Entry], hours: int) -> list[int]:
    """As the catalog makes them: by owner and period, or else by folder."""
    sizes: Counter[object] = Counter()
    numbers: dict[object, int] = {}
    batches = []
    for entry in entries:
        folder = entry.path.parent if entry.path else None
        origin = entry.owner, period(entry.taken, hours) if entry.taken else folder
        batches.append(numbers.setdefault((origin, sizes[origin] // MAX_BATCH), len(numbers)))
        sizes[origin] += 1
    return batches
