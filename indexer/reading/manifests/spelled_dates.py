"""Dates as people type them and spreadsheets save them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from indexer.reading.dates import wall_clock

_BLANK = {"", "-", "?", "n/a", "na", "nan", "nat", "none", "null", "unknown"}
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b[ ,]*(.*)", re.ASCII)
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?", re.ASCII)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_CLOCK = re.compile(r"(.*?)[ ,T]*(?:at )?\b(\d\d?:\d\d.*?)( \d{4})?")
_ADVICE = "write it like 2024-01-31 18:30"


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What the dates of one manifest show, such as 31/01/2024. None if they don't, or differ."""
    pairs = [(int(each[1]), int(each[3])) for each in map(_YEAR_LAST.match, texts) if each]
    day_first = any(first > 12 >= second for first, second in pairs)
    month_first = any(second > 12 >= first for first, second in pairs)
    return None if day_first == month_first else day_first


def read_date(text: str, day_first: bool | None) -> datetime | None:
    """None for a blank. Raises ValueError, saying why, for what is no date or could be two."""
    text = unicodedata.normalize("NFKC", text[:100]).strip()
    if text.lower() in _BLANK:
        return None
    if _SERIAL.fullmatch(text):
        days = float(text.replace(",", "."))
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(days * 86400))
    if found := wall_clock(text):
        return found
    if match := _YEAR_LAST.fullmatch(text):
        day, clock = _numeric_day(match, day_first), _time(match[5])
    else:
        match = _CLOCK.fullmatch(text)
        day = _day(match[1] + (match[3] or "")) if match else _day(text)
        clock = _time(match[2]) if match else time()
    if day is None or clock is None:
        raise ValueError(f"“{text}” is not a date: {_ADVICE}")
    return datetime.combine(day, clock)


def _numeric_day(match: re.Match[str], day_first: bool | None) -> date | None:
    first, second, year = int(match[1]), int(match[3]), int(match[4])
    if len(match[4]) == 2:
        year += 2000 if 2000 + year <= date.today().year else 1900
    if max(first, second) > 12 or first == second:
        day_first = first > 12
    elif day_first is None:
        # Nobody writes the month first with dots.
        if match[2] != ".":
            raise ValueError(f"in “{match[0]}”, the day or the month could be first: {_ADVICE}")
        day_first = True
    try:
        return date(year, second, first) if day_first else date(year, first, second)
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def _day(text: str) -> date | None:
    """A day with its month's name. What two defaults make of it shows whether it has a year."""
    if found := wall_clock(re.sub("[年月]", "-", text).removesuffix("日")):
        return found.date()
    if not re.search("[A-Za-z]{3}", text):
        return None
    one, other = (_parse(text, datetime(year, 1, 1)) for year in (2000, 2004))
    return one.date() if one and one == other else None


@lru_cache(maxsize=4096)
def _time(text: str) -> time | None:
    if found := wall_clock(f"2000-01-01 {text}"):
        return found.time()
    found = _parse(f"2000-01-01 {text}", datetime(2000, 1, 1))
    return found.time().replace(microsecond=0) if found else None


def _parse(text: str, default: datetime) -> datetime | None:
    from dateutil import parser

    try:
        return parser.parse(text, default=default, ignoretz=True)
    except (ValueError, OverflowError):
        return None
