"""The wall clock at capture, from the ways that metadata spells it."""

import re
from collections.abc import Iterable
from datetime import datetime, time
from typing import NamedTuple

from indexer.reading.records import Listing, Precision

# Year first, as EXIF, XMP and IPTC have it. XMP may stop after any part, and the others put
# zeros or blanks for what is not known.
_YEAR_FIRST = re.compile(
    r"""([1-9]\d{3}) (?: [-:/.]?(\d\d?) (?: [-:/.]?(\d\d?)
        (?: [T\s]+(\d\d?) [-:.]?(\d\d) (?: [-:.]?(\d\d) (?:[.,]\d+)? )??
            (?: \s*(?: Z | UTC | [+-]\d\d(?::?\d\d)? ) )? )? )? )?
        [\s:]*""",
    re.VERBOSE | re.ASCII,
)


class Date(NamedTuple):
    start: datetime
    precision: Precision | None = None

    def is_refined_by(self, other: "Date") -> bool:
        """Whether the other lies within this year, month or day, and says more."""
        if self.precision is None:
            timed = self.start.time() == time() != other.start.time()
            return timed and self.start.date() == other.start.date()
        parts = 1 if self.precision == "year" else 2
        within = self.start.timetuple()[:parts] == other.start.timetuple()[:parts]
        return within and other.precision not in ("year", self.precision)


def read_date(value: object) -> Date | None:
    """The time as written, whatever zone follows it. An invalid date is an unknown one."""
    if isinstance(value, datetime):
        return Date(value)
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    match = isinstance(value, str) and _YEAR_FIRST.fullmatch(value.partition("\0")[0].strip())
    # A number of five digits is no year with a month.
    if not match or (match[0].isdigit() and len(match[0]) == 5):
        return None
    year, month, day, hour, minute, second = map(int, match.groups("0"))
    try:
        if month and day:
            return Date(datetime(year, month, day, hour, minute, second))
        return Date(datetime(year, month or 1, 1), "month" if month else "year")
    except ValueError:
        return None


def wall_clock(value: object) -> datetime | None:
    return date.start if (date := read_date(value)) else None


def best_date(values: Iterable[object]) -> Date | None:
    """The first that is a date. If it gives only the year, month or day, a later one may add."""
    best = None
    for date in filter(None, map(read_date, values)):
        if best is None or best.is_refined_by(date):
            best = date
    return best


def most_trusted(listing: Listing | None, own: datetime | None) -> datetime | None:
    """A manifest's date, unless the photo's own says more of the same year, month or day."""
    if not (listing and listing.taken):
        return own
    refined = own and Date(listing.taken, listing.precision).is_refined_by(Date(own))
    return own if refined else listing.taken
