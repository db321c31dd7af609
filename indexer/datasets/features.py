"""Features from a data set's own file, or computed from pixels and kept for the next run."""

import logging
import zlib
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray

from indexer.errors import Refused
from indexer.pipeline.encoding import PHOTOS_AT_ONCE
from indexer.reading.pixels import load_pixels
from indexer.reading.records import UnreadableFile
from indexer.storage import replacing
from indexer.thumbnails import SHORTER_SIDE
from tagger.arrays import Floats
from tagger.encoders.interface import Encoded, Encoder

_DAMAGE = (OSError, ValueError, EOFError, BadZipFile, zlib.error, MemoryError)

log = logging.getLogger(__name__)


def read_stored(file: Path, rows: int) -> list[Floats]:
    """The (rows, d) array of a .npy file, or each one of a .npz file."""
    try:
        arrays = _load(file)
    except _DAMAGE as error:
        raise Refused(f"{file}: not a whole NumPy .npy or .npz file of numbers.") from error
    if not arrays:
        raise Refused(f"{file}: it holds no array.")
    for name, array in arrays.items():
        where = f"{file}: “{name}”"
        if array.dtype.kind not in "buif" or array.ndim != 2 or not array.shape[1]:
            raise Refused(f"{where} must be numbers, a row for each photo, not {array.shape}.")
        if len(array) != rows:
            raise Refused(f"{where} has {len(array):,} rows, but the manifest has {rows:,}.")
        if not (usable := (abs(array.astype(float)) < 1e15).all(axis=1)).all():
            raise Refused(f"{where} has NaN or a huge number in row {usable.argmin() + 1}.")
    return [array.astype(np.float32) for array in arrays.values()]


def _load(file: Path) -> dict[str, NDArray[Any]]:
    with file.open("rb") as opened:
        stored = np.load(opened, allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return {file.stem: stored}
        return {name: np.asarray(array) for name, array in stored.items()}


def compute(
    paths: Mapping[str, Path], encoder: Encoder, kept: Path, advance: Callable[[int], object]
) -> dict[str, Encoded]:
    """Features by digest, less those of unreadable photos. Only what `kept` lacks is computed."""
    known = {digest: row for digest, row in _read_kept(kept, encoder.name) if digest in paths}
    missing = [digest for digest in paths if digest not in known]
    advance(len(known))
    try:
        with ThreadPoolExecutor(2) as pool:
            for some in chunked(missing, PHOTOS_AT_ONCE):
                prepared = pool.map(partial(_prepare, encoder), (paths[each] for each in some))
                inputs = {d: p for d, p in zip(some, prepared, strict=True) if p is not None}
                known.update(zip(inputs, encoder.encode([*inputs.values()]), strict=True))
                advance(len(some))
    finally:
        # Also after an interruption, since a large collection takes a long time.
        if missing and known:
            with replacing(kept) as file:
                rows = [each.whole for each in known.values()]
                regions = [np.frombuffer(each.regions or b"", np.uint8) for each in known.values()]
                np.savez(file, encoder=encoder.name, digests=[*known], rows=rows, regions=regions)
    return known


def _read_kept(file: Path, encoder: str) -> Iterable[tuple[str, Encoded]]:
    with suppress(KeyError, *_DAMAGE):
        kept = _load(file)
        if kept["encoder"] == encoder:
            regions = (row.tobytes() or None for row in kept["regions"])
            encoded = map(Encoded, kept["rows"], regions)
            return list(zip(kept["digests"].tolist(), encoded, strict=True))
    return []


def _prepare(encoder: Encoder, path: Path) -> NDArray[Any] | None:
    try:
        return encoder.prepare(load_pixels(path, max(encoder.side, SHORTER_SIDE["thumbnail"])))
    except UnreadableFile as error:
        log.warning("%s: %s", path, error)
        return None
