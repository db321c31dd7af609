"""XMP sidecars that Lightroom, digiKam and darktable read. The photo itself is never opened."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from indexer.reading.formats import PHOTO_SUFFIXES, RAW_SUFFIXES, split_name
from indexer.reading.records import Keyword
from indexer.reading.xmp import MAX_XMP_BYTES
from indexer.storage import replacing
from indexer.writing.packets import EMPTY_PACKET, with_tags

Naming = Literal["auto", "full", "stem"]


class UnwritableSidecar(Exception):
    """Nothing was changed. `str(error)` is the cause, in plain words."""


class Outcome(NamedTuple):
    path: Path
    change: Literal["created", "updated", "unchanged"]


def write_sidecar(
    photo: Path,
    typed: Sequence[Keyword],
    machine: Sequence[str],
    removed: Sequence[str],
    dropped: Sequence[str] = (),
    *,
    dry_run: bool = False,
    naming: Naming = "auto",
) -> Outcome:
    """Add the `typed` keywords, and replace the `machine` tags of an earlier export.

    The `removed` and `dropped` keywords are taken out, and the former are recorded as wrong.
    """
    sidecar = photo.with_name(f"{photo.name}.xmp")
    try:
        if not photo.is_file():
            raise UnwritableSidecar("the photo is missing")
        sidecar = _choose(photo, naming)
        before = _read(sidecar)
        packet = before if before and before.strip() else EMPTY_PACKET
        after = with_tags(packet, typed, machine, removed, dropped)
        if after is None:
            return Outcome(sidecar, "unchanged")
        # Through a link, the file behind it changes, and the link stays.
        target = Path(os.path.realpath(sidecar))
        _check_writable(target)
        if not dry_run:
            _write(target, after)
    except OSError as error:
        raise UnwritableSidecar(f"{sidecar.name}: {error.strerror or error}") from error
    except ValueError as error:
        raise UnwritableSidecar(f"{sidecar.name} was left as it is: {error}") from error
    return Outcome(sidecar, "created" if before is None else "updated")


def _choose(photo: Path, naming: Naming) -> Path:
    stem, suffix = split_name(photo.name)
    full, short = _spelled(photo, photo.name), _spelled(photo, stem)
    if naming == "full" or (naming == "auto" and full.exists()):
        return full
    # Lightroom looks only for the short name, and only beside RAW files.
    if naming == "auto" and not short.exists() and suffix not in RAW_SUFFIXES:
        return full
    if rival := _rival(photo):
        if naming == "stem":
            raise UnwritableSidecar(f"{short.name} would also be the sidecar of {rival.name}")
        return full
    return short


def _spelled(photo: Path, subject: str) -> Path:
    usual, capitals = (photo.with_name(subject + suffix) for suffix in (".xmp", ".XMP"))
    return capitals if capitals.exists() and not usual.exists() else usual


def _rival(photo: Path) -> Path | None:
    """Another file with a claim to the short name. A RAW file's comes before its JPEG's."""
    stem, own = split_name(photo.name)
    suffixes = RAW_SUFFIXES if own in RAW_SUFFIXES else PHOTO_SUFFIXES
    spellings = sorted({case(suffix) for suffix in suffixes for case in (str.lower, str.upper)})
    others = (photo.with_name(f"{stem}.{suffix}") for suffix in spellings)
    return next((other for other in others if other.exists() and not other.samefile(photo)), None)


def _read(sidecar: Path) -> bytes | None:
    if not sidecar.exists():
        return None
    if not sidecar.is_file():
        raise ValueError("it is not a regular file")
    with sidecar.open("rb") as file:
        return file.read(MAX_XMP_BYTES + 1)


def _check_writable(target: Path) -> None:
    # A rename would replace even a file that its owner has protected.
    if target.exists() and not target.stat().st_mode & 0o222:
        raise ValueError("it is read-only")
    if not os.access(target.parent, os.W_OK):
        raise ValueError("its folder is read-only")


def _write(target: Path, packet: bytes) -> None:
    with replacing(target) as file:
        file.write(packet)
        file.flush()
        os.fsync(file.fileno())
        # Not every drive keeps permissions, and only root may give a file away.
        with suppress(OSError):
            earlier = target.stat()
            Path(file.name).chmod(stat.S_IMODE(earlier.st_mode))
            if hasattr(os, "fchown"):
                os.fchown(file.fileno(), earlier.st_uid, earlier.st_gid)
