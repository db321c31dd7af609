"""The values of `owner:`, `taken:`, `batch:`, `is:` and `similar:`."""

import re
from calendar import monthrange
from datetime import datetime, timedelta

from indexer.query.syntax import Parsed, QueryError, Similar
from indexer.query.tree import Batch, Owner, Taken, Untagged

_PERIOD = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?", re.ASCII)


def read_field(name: str, value: str, position: int) -> Parsed:
    match name:
        case "owner":
            return Owner(value)
        case "taken":
            return _taken(value, position)
        case "batch":
            return Batch(_number("batch", value, position))
        case "similar":
            return Similar(_number("photo", value, position), position)
    if value.lower() != "untagged":
        raise QueryError(f"is:{value} is unknown. Did you mean is:untagged?", position)
    return Untagged()


def _number(thing: str, value: str, position: int) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", value):
        raise QueryError(f"“{value}” is not the number of a {thing}.", position)
    return int(value)


def _taken(value: str, position: int) -> Taken:
    first, dots, last = value.partition("..")
    if not dots or not (first or last):
        return Taken(*_period(value, position))
    start = _period(first, position)[0] if first else None
    end = _period(last, position + len(first + dots))[1] if last else None
    if start and end and start >= end:
        raise QueryError(f"The range {value} ends before it starts.", position)
    return Taken(start, end)


def _period(text: str, position: int) -> tuple[datetime, datetime | None]:
    """The start of a year, month or day, and the start of the next."""
    found = _PERIOD.fullmatch(text)
    if not found:
        raise QueryError(
            f"“{text}” is not a date. Write 2019, 2019-07, 2019-07-14 or 2019..2021.", position
        )
    year, month, day = found.groups()
    try:
        start = datetime(int(year), int(month or 1), int(day or 1))
    except ValueError:
        raise QueryError(f"The date {text} does not exist.", position) from None
    last_month = int(month or 12)
    last = datetime(start.year, last_month, int(day or monthrange(start.year, last_month)[1]))
    return start, None if last.date() == datetime.max.date() else last + timedelta(days=1)
