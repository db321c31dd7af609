"""A photo's size, date and keywords, from the file and its companions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from PIL.ExifTags import Base

from indexer.names import MAX_NAME_LENGTH
from indexer.reading import exif, iptc, xmp
from indexer.reading.damage import find_damage
from indexer.reading.dates import most_trusted, wall_clock
from indexer.reading.headers import Header
from indexer.reading.keywords import MAX_KEYWORDS, clean, reconcile, unite, within_limits
from indexer.reading.opening import open_photo
from indexer.reading.records import Candidate, Description, Keyword
from indexer.reading.services import read_service_json

_MEDIA_TYPES = {"raw": "image/x-dcraw"}


def describe(candidate: Candidate) -> Description:
    sidecars = [each for each in candidate.companions if each.suffix.lower() == ".xmp"]

    def needs(header: Header) -> int:
        sizes = [*map(len, header.xmp), *map(_size, candidate.companions)]
        metadata = sum(map(len, header.xmp)) + xmp.parsing_bytes(max(sizes, default=0))
        # Telling whether a JPEG file is whole may take decoding it.
        return metadata + (header.decoding_bytes if header.format == "jpeg" else 0)

    with open_photo(candidate.path, needs) as (file, header):
        damage = find_damage(file, header)
        found = _Findings(faults=header.faults)
        # In the order in which their dates are trusted: a sidecar holds corrections, and a
        # service knows less of the wall clock than the camera does.
        for sidecar in sidecars:
            found.read_sidecar(sidecar)
        found.read_embedded(header, candidate.listing.keywords if candidate.listing else ())
        for record in (each for each in candidate.companions if each.suffix.lower() == ".json"):
            found.read_service(record)

    keywords, warnings = within_limits(unite(found.keywords))
    removed = [name for name in map(clean, found.removed) if 0 < len(name) <= MAX_NAME_LENGTH]
    return Description(
        *header.upright_size,
        media_type=_MEDIA_TYPES.get(header.format, f"image/{header.format}"),
        taken=most_trusted(found.captured + found.digitized),
        keywords=keywords,
        warnings=(*found.faults, *warnings),
        removed=tuple(dict.fromkeys(removed))[:MAX_KEYWORDS],
        complete=not found.faults,
        damage=damage,
    )


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


@dataclass
class _Findings:
    faults: list[str]
    keywords: list[Keyword] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    captured: list[datetime | None] = field(default_factory=list)
    digitized: list[datetime | None] = field(default_factory=list)

    def read_sidecar(self, path: Path) -> None:
        said = xmp.Xmp()
        with self._trying(f"its sidecar {path.name}"), path.open("rb") as file:
            said.take(xmp.parse_leniently(file.read(xmp.MAX_XMP_BYTES + 1)))
        self._take(said)

    def read_embedded(self, header: Header, listed: Sequence[Keyword]) -> None:
        said = xmp.Xmp()
        for packet in header.xmp:
            if packet.strip(b"\0 \r\n"):
                with self._trying("its XMP block"):
                    said.take(xmp.parse_leniently(packet))
        said.flat += _new_in_windows(exif.windows_keywords(header.tags), said.flat)
        with self._trying("its IPTC block"):
            records = iptc.read_records(header.iptc)
            known = said.flat + [path.rpartition("|")[2] for path in said.paths["|"]]
            known += [keyword.name for keyword in (*listed, *self.keywords)]
            said.flat += iptc.keywords(records, known[:MAX_KEYWORDS])
            said.captured.append(iptc.created(records))
        self.captured += [wall_clock(header.tags.get(Base.DateTimeOriginal)), header.taken]
        self.digitized.append(wall_clock(header.tags.get(Base.DateTimeDigitized)))
        self._take(said)

    def read_service(self, path: Path) -> None:
        with self._trying(path.name):
            names, taken = read_service_json(path)
            self.keywords += reconcile(names, {"|": [], "/": []})
            self.captured.append(taken)

    def _take(self, said: xmp.Xmp) -> None:
        self.keywords += reconcile(said.flat, said.paths)
        self.removed += said.removed
        self.captured += map(wall_clock, said.captured)
        self.digitized += map(wall_clock, said.digitized)

    @contextmanager
    def _trying(self, what: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            self.faults.append(f"{what} could not be read: {cause}")


def _new_in_windows(names: list[str], known: list[str]) -> list[str]:
    """Some tools copy the other keywords into Windows' field as one, joined by commas."""
    cleaned = set(map(clean, known))
    return [name for name in names if not cleaned.issuperset(map(clean, name.split(",")))]
