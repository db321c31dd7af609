"""The fields, such as `title:` and `taken:`, and their values."""

import re
from calendar import monthrange
from datetime import datetime, timedelta
from difflib import get_close_matches

from indexer.query.syntax import FIELD_NAMES, Group, Parsed, QueryError, Similar, TagName
from indexer.query.terms import words_of, written
from indexer.query.tree import Batch, Filter, Missing, Owner, Rating, Taken, Untagged, Written

_PERIOD = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?", re.ASCII)
_STATES: dict[str, Filter] = {"untagged": Untagged(), "missing": Missing()}
# What other photo programs call these fields.
_OTHER_NAMES = {
    other: name
    for name, others in {
        "tag": "keyword keywords label person people subject",
        "caption": "description",
        "place": "city country location state",
        "folder": "album path",
        "name": "file filename",
        "camera": "make model",
        "rating": "star stars",
        "taken": "after before date day month year",
    }.items()
    for other in others.split()
}


def read_field(name: str, value: str, position: int) -> Parsed:
    """`position` is that of the value."""
    match name:
        case "tag":
            return TagName(value)
        case "title" | "caption" | "name" | "camera":
            return _written(name, value, position)
        case "place" | "folder":
            # Each part of "Lisbon, Portugal" or "2019/Lisbon" is a name of its own.
            parts = [part for part in re.split(r"[,/\\]", value) if words_of(part)] or [value]
            return Group("AND", tuple(_written(name, part, position) for part in parts), 0)
        case "rating":
            return _rating(value, position)
        case "owner":
            return Owner(value)
        case "taken":
            return _taken(value, position)
        case "batch":
            return Batch(_number("batch", value, position))
        case "similar":
            return Similar(_number("photo", value, position), position)
        case "is" if value.lower() in _STATES:
            return _STATES[value.lower()]
        case "is":
            raise QueryError(f"is:{value} is unknown. Write is:untagged or is:missing.", position)
    raise QueryError(_unknown(name), position - len(name) - 1)


def _unknown(name: str) -> str:
    meant = _OTHER_NAMES.get(name) or next(iter(get_close_matches(name, FIELD_NAMES, 1)), None)
    advice = f"Try {meant}: instead." if meant else f"The fields are {', '.join(FIELD_NAMES)}."
    return f"{name}: is not a field. {advice} To search for it as text, put it in quotation marks."


def _written(field: str, value: str, position: int) -> Written:
    if found := written(value, field):
        return found
    raise QueryError(f"“{value}” has no word to search for.", position)


def _rating(value: str, position: int) -> Rating:
    if value.lower() in ("rejected", "-1"):
        return Rating(-1, -1)
    found = re.fullmatch(r"([0-5])|([0-5]?)\.\.([0-5]?)", value)
    if not found or value == "..":
        raise QueryError(f"“{value}” is not a rating. Write 5, 3.., 1..2, 0 or rejected.", position)
    one, least, most = found.groups()
    rating = Rating(int(one or least or 1), int(one or most or 5))
    if rating.least > rating.most:
        raise QueryError(f"The range {value} ends before it starts.", position)
    return rating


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
