"""A photo's size, date, keywords and details, from the file and its companions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from PIL.ExifTags import Base

from indexer.names import MAX_NAME_LENGTH
from indexer.reading import details, exif, gazetteer, iptc, takeout, xmp, xmp_details
from indexer.reading.damage import find_damage
from indexer.reading.dates import Date, best_date, wall_clock
from indexer.reading.formats import folded, split_name
from indexer.reading.headers import Header
from indexer.reading.imprints import EXIF
from indexer.reading.keywords import MAX_KEYWORDS, clean, reconcile, unite, within_limits
from indexer.reading.named_dates import date_in_name
from indexer.reading.opening import open_photo
from indexer.reading.records import Candidate, Description, Details, Keyword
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
        name = candidate.name or candidate.path.name
        moment = wall_clock(header.tags.get(Base.DateTimeOriginal)) or header.taken
        found = _Findings(name, moment, faults=list(header.faults))
        found.deleted = takeout.is_trash(candidate.path.parent)
        # In the order in which they are trusted: a sidecar holds corrections, and a service
        # knows less of the wall clock than the camera does.
        for sidecar in sidecars:
            found.read_sidecar(sidecar)
        found.read_embedded(header, candidate.listing.keywords if candidate.listing else ())
        for record in (each for each in candidate.companions if each.suffix.lower() == ".json"):
            found.read_service(record)

    keywords, warnings = within_limits(unite(found.keywords))
    removed = [name for name in map(clean, found.removed) if 0 < len(name) <= MAX_NAME_LENGTH]
    date = found.date()
    taken = date.start if date else date_in_name(split_name(name)[0])
    said = details.unite(found.details)
    nearby = gazetteer.names_at(said.position) if said.position else ()
    return Description(
        *header.upright_size,
        media_type=_MEDIA_TYPES.get(header.format, f"image/{header.format}"),
        taken=taken,
        keywords=keywords,
        warnings=(*found.faults, *warnings),
        removed=tuple(dict.fromkeys(removed))[:MAX_KEYWORDS],
        complete=not found.faults,
        damage=damage,
        details=said._replace(nearby=nearby, precision=date.precision if date else None),
        moment=moment,
        dated_by_name=bool(taken and not date),
        deleted=found.deleted,
        keyword_lists=found.lists,
    )


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


@dataclass
class _Findings:
    name: str
    moment: datetime | None
    faults: list[str]
    keywords: list[Keyword] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    captured: list[object] = field(default_factory=list)
    digitized: list[object] = field(default_factory=list)
    details: list[Details] = field(default_factory=list)
    lists: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    deleted: bool = False

    def date(self) -> Date | None:
        """The day of a scan says nothing of when, within its year, the print was taken."""
        captured = best_date(self.captured)
        if captured and captured.precision:
            return captured
        return best_date(self.captured + self.digitized)

    def read_sidecar(self, path: Path) -> None:
        with self._trying(f"its sidecar {path.name}"), path.open("rb") as file:
            said, root = xmp.Xmp(), xmp.parse_leniently(file.read(xmp.MAX_XMP_BYTES + 1))
            packet = said.take(root)
            # IMG_1.xmp may belong to another IMG_1. A converted copy has the same capture time.
            short = folded(path.stem) != folded(self.name)
            same_shot = self.moment and self.moment in map(wall_clock, said.captured)
            if short and not same_shot and xmp.is_for_another(root, self.name):
                return
            self.details.append(xmp_details.read_details(packet))
            self.lists[path.name] = said.lists
            self._take(said)

    def read_embedded(self, header: Header, listed: Sequence[Keyword]) -> None:
        said, earlier_faults = xmp.Xmp(), len(self.faults)
        for block in header.xmp:
            if block.strip(b"\0 \r\n"):
                with self._trying("its XMP block"):
                    packet = said.take(xmp.parse_leniently(block))
                    self.details.append(xmp_details.read_details(packet))
        windows = exif.windows_keywords(header.tags)
        said.flat += _new_in_windows(windows, said.flat)
        said.lists |= {"windows": list(filter(None, windows)), EXIF: ["yes"] * bool(header.tags)}
        if header.iptc:
            with self._trying("its IPTC block"):
                self._read_iptc(iptc.read_records(header.iptc), said, listed)
        if header.tags:
            self.details.append(exif.read_details(header.tags))
        self.captured += [header.tags.get(Base.DateTimeOriginal), header.taken]
        self.digitized.append(header.tags.get(Base.DateTimeDigitized))
        if not header.faults and len(self.faults) == earlier_faults:
            self.lists[""] = {name: texts for name, texts in said.lists.items() if texts}
        self._take(said)

    def read_service(self, path: Path) -> None:
        with self._trying(path.name):
            record = read_service_json(path)
            self.keywords += reconcile(record.names, {"|": [], "/": []})
            self.captured.append(record.taken)
            self.details.append(record.details)
            self.lists["json"] = {"json": record.names}
            self.deleted = record.deleted

    def _read_iptc(self, records: iptc.Records, said: xmp.Xmp, listed: Sequence[Keyword]) -> None:
        known = said.flat + [path.rpartition("|")[2] for path in said.paths["|"]]
        known += [keyword.name for keyword in (*listed, *self.keywords)]
        said.flat += iptc.keywords(records, known[:MAX_KEYWORDS])
        said.lists["iptc"] = iptc.keywords(records, ())
        said.captured.append(iptc.created(records))
        self.details.append(iptc.read_details(records, details.unite(self.details)))

    def _take(self, said: xmp.Xmp) -> None:
        self.keywords += reconcile(said.flat, said.paths)
        self.removed += said.removed
        self.captured += said.captured
        self.digitized += said.digitized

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
