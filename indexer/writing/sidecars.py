"""XMP sidecars that Lightroom, digiKam and darktable read. The photo itself is never opened."""

import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from indexer.names import MAX_NAME_LENGTH
from indexer.reading.formats import PHOTO_SUFFIXES, RAW_SUFFIXES, split_name
from indexer.reading.imprints import Imprint, Lists, part_of, touched
from indexer.reading.keywords import MAX_KEYWORDS
from indexer.reading.xmp import MAX_XMP_BYTES, is_for_another, parse_leniently
from indexer.storage import replacing
from indexer.writing.packets import EMPTY_PACKET, Tags, lists_in, with_tags
from tagger.words.normal_forms import normal_form

Naming = Literal["auto", "full", "stem"]

# Lightroom keeps the keywords of any other file inside it, and looks for no sidecar.
_SEEN_BY_LIGHTROOM = RAW_SUFFIXES - {"dng"}


class UnwritableSidecar(Exception):
    """Nothing was changed. `str(error)` is the cause, in plain words."""


class Outcome(NamedTuple):
    path: Path
    change: Literal["created", "updated", "unchanged"]
    # What it lists now, if it was written.
    lists: Lists | None = None


def existing_sidecars(photo: Path) -> list[Path]:
    """The photo's own, without a short one to which another file has a claim."""
    full, short = _spelled(photo, photo.name), _spelled(photo, split_name(photo.name)[0])
    return [full] * full.exists() + [short] * (short.exists() and not _rival(photo))


def sidecars_for(photo: Path, naming: Naming = "auto") -> list[Path]:
    """Those to write. Where both exist, programs differ in which one they read."""
    full, short = _spelled(photo, photo.name), _spelled(photo, split_name(photo.name)[0])
    existing = existing_sidecars(photo)
    if naming == "auto":
        return existing or [short if is_seen_by_lightroom(photo) and not _rival(photo) else full]
    if naming == "stem" and (rival := _rival(photo)):
        raise UnwritableSidecar(f"{short.name} would also be the sidecar of {rival}")
    return list(dict.fromkeys([short if naming == "stem" else full, *existing]))


def is_seen_by_lightroom(photo: Path) -> bool:
    """Whether Lightroom looks for a sidecar of it at all."""
    return split_name(photo.name)[1] in _SEEN_BY_LIGHTROOM


def write_sidecar(
    photo: Path,
    sidecar: Path,
    tags: Tags,
    imprints: Mapping[str, Lists] | None = None,
    *,
    guarded: bool = True,
    dry_run: bool = False,
) -> Outcome:
    """Add the typed keywords, take out the unwanted ones, and replace the suggestions.

    With the `imprints` of the last reading, it also loses what was read and holds no longer. If
    it is `guarded`, one that has changed since is left alone.
    """
    try:
        if not photo.is_file():
            raise UnwritableSidecar("the photo is missing")
        before = _read(sidecar)
        # A second sidecar hides the first from some programs, so it starts as a copy of that.
        others = [] if before is not None else existing_sidecars(photo)
        start = _read(others[0]) if others else before
        packet = start if start and start.strip() else EMPTY_PACKET
        known = Imprint((imprints or {}).get(part_of(photo, [*others, sidecar][0].name), {}))
        after = with_tags(packet, tags, _held(known))
        if after is None and before is None and packet is not EMPTY_PACKET:
            after = packet
        if after is None:
            return Outcome(sidecar, "unchanged")
        if start and guarded and imprints is not None and _differ(known, Imprint(lists_in(packet))):
            raise ValueError("its keywords have changed since they were read. Add it again first")
        # Through a link, the file behind it changes, and the link stays.
        target = Path(os.path.realpath(sidecar))
        _check_writable(target)
        lists = lists_in(after)
        if not dry_run:
            _write(target, after)
    except OSError as error:
        raise UnwritableSidecar(f"{sidecar.name}: {error.strerror or error}") from error
    except ValueError as error:
        raise UnwritableSidecar(f"{sidecar.name} was left as it is: {error}") from error
    return Outcome(sidecar, "created" if before is None else "updated", None if dry_run else lists)


def _held(known: Imprint) -> set[str]:
    """The keys that the library took in. Those past its limits are not for it to take out."""
    if len(known.keys) > MAX_KEYWORDS:
        return set()
    return known.keys - {
        normal_form(each.name) for each in known.keywords if len(each.name) > MAX_NAME_LENGTH
    }


def _differ(known: Imprint, present: Imprint) -> bool:
    suggested = [{*chain(*each.suggested.values())} for each in (known, present)]
    return bool(touched(known, present)) or suggested[0] != suggested[1]


def _spelled(photo: Path, subject: str) -> Path:
    usual, capitals = (photo.with_name(subject + suffix) for suffix in (".xmp", ".XMP"))
    return capitals if capitals.exists() and not usual.exists() else usual


def _rival(photo: Path) -> str | None:
    """Another file with a claim to the short name. A RAW file's comes before its JPEG's."""
    stem, own = split_name(photo.name)
    suffixes = _SEEN_BY_LIGHTROOM if own in _SEEN_BY_LIGHTROOM else PHOTO_SUFFIXES
    spellings = sorted({case(suffix) for suffix in suffixes for case in (str.lower, str.upper)})
    others = (photo.with_name(f"{stem}.{suffix}") for suffix in spellings)
    rival = next((other for other in others if other.exists() and not other.samefile(photo)), None)
    if rival:
        return rival.name
    with suppress(OSError, ValueError):
        if is_for_another(parse_leniently(_read(_spelled(photo, stem)) or b""), photo.name):
            return "a file of another kind"
    return None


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
