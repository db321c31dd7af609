"""The wall clock at capture, from the ways that metadata spells it."""

import re
from collections.abc import Iterable
from datetime import datetime, time

# Year first, as EXIF, XMP and IPTC have it. XMP may stop after any part.
_YEAR_FIRST = re.compile(
    r"""([1-9]\d{3}) (?: [-:/.]?(\d\d?) (?: [-:/.]?(\d\d?)
        (?: [T\s]+(\d\d?) [-:.]?(\d\d) (?: [-:.]?(\d\d) (?:[.,]\d+)? )??
            (?: \s*(?: Z | UTC | [+-]\d\d(?::?\d\d)? ) )? )? )? )?
        [\s:]*""",
    re.VERBOSE | re.ASCII,
)


def wall_clock(value: object) -> datetime | None:
    """The time as written, whatever zone follows it. An invalid date is an unknown one."""
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    match = isinstance(value, str) and _YEAR_FIRST.fullmatch(value.partition("\0")[0].strip())
    if not match:
        return None
    year, month, day = map(int, match.groups("1")[:3])
    hour, minute, second = map(int, match.groups("0")[3:])
    try:
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None


def most_trusted(dates: Iterable[datetime | None]) -> datetime | None:
    """The first known date. If it gives only the day, a later one may add the time."""
    known = [date for date in dates if date]
    timed = (date for date in known if date.date() == known[0].date() and date.time() != time())
    return next(timed, known[0] if known else None)
