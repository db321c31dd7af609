"""Dates as people type them and spreadsheets save them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache

from dateutil import parser

from indexer.reading import dates
from indexer.reading.dates import Date

_BLANK = {"", "-", "?", "n/a", "na", "nan", "nat", "none", "null", "unknown"}
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?", re.ASCII)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_YEAR_FIRST = re.compile(r"(?<![\d/.-])(\d{4})[:/.年-](\d\d?)[:/.月-](\d\d?)(?!\d)[日T]?")
_YEAR_LAST = re.compile(r"\A(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)", re.ASCII)
_DOTTED_CLOCK = re.compile(r"(?<= )(\d\d?)\.(\d\d)(?:\.(\d\d))?\Z")
_ADVICE = "write it like 2024-01-31 18:30"


class _PastYears(parser.parserinfo):
    """A year of two digits is the latest such year that has begun."""

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        if century_specified or year >= 100:
            return year
        return year + (2000 if 2000 + year <= datetime.now().year else 1900)


_parse = parser.parser(_PastYears()).parse


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What the dates of one manifest show, such as 31/01/2024. None if they don't, or differ."""
    pairs = [(int(each[1]), int(each[3])) for each in map(_YEAR_LAST.match, texts) if each]
    shown = {first > 12 for first, second in pairs if (first > 12) != (second > 12)}
    return shown.pop() if len(shown) == 1 else None


def read_date(text: str, day_first: bool | None) -> Date | None:
    """None for a blank. Raises ValueError, saying why, for what is no date or could be two."""
    text = unicodedata.normalize("NFKC", text[:100]).strip()
    if text.lower() in _BLANK:
        return None
    if _SERIAL.fullmatch(text):
        days = float(text.replace(",", "."))
        return Date(_SPREADSHEET_EPOCH + timedelta(seconds=round(days * 86400)))
    if found := dates.read_date(text):
        return found
    numeric = _YEAR_LAST.match(text)
    # Nobody writes the month first with dots.
    either = [True] if numeric and numeric[2] == "." else [True, False]
    readings = {_read(text, order) for order in (either if day_first is None else [day_first])}
    if len(readings) > 1:
        raise ValueError(f"in “{text}”, the day or the month could be first: {_ADVICE}")
    # dateutil would take 32/01/24 for a day of 1932.
    if not (found := readings.pop()) or (numeric and int(numeric[1]) > 31):
        raise ValueError(f"“{text}” is not a date: {_ADVICE}")
    return found


@lru_cache(maxsize=4096)
def _read(text: str, day_first: bool) -> Date | None:
    plain = _YEAR_FIRST.sub(r"\1-\2-\3 ", text)
    year_first = re.search(r"\d{4}-\d\d?-|\d{8}", plain)
    plain, day_first = _YEAR_LAST.sub(r"\1/\3/\4", plain), day_first and not year_first
    plain = _DOTTED_CLOCK.sub(lambda clock: ":".join(filter(None, clock.groups())), plain)
    try:
        # What two defaults make of it shows whether it has a year, a month and a day.
        one, other = (
            _parse(plain, default, ignoretz=True, dayfirst=day_first)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
    except (ValueError, OverflowError):
        return None
    if one.year < 1000 or (one.year, one.month) != (other.year, other.month):
        return None
    return Date(one.replace(microsecond=0), None if one.day == other.day else "month")
