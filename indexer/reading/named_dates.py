"""The date in a file's name, which is all that messengers and screenshots leave."""

import re
from datetime import UTC, date, datetime, time, timedelta

_YEAR_FIRST = r"(?P<year>(?:19|20)\d\d)(?P<dash>[-_. ]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d)"
# With dots, or after Telegram's @. Any other such date could have the month first.
_DAY_FIRST = r"(?:(?<=@)|(?=\d\d\.\d\d\.))(?P<day>\d\d)[-.](?P<month>\d\d)[-.](?P<year>\d{4})"
# macOS joins the time with a word: "at", "um", "à", "a las".
_CLOCK = r"""(?: [-_T\s]{0,3} | ,?(?:\s[^\W\d]{1,4}\.?){1,2}\s )
    (?P<hour>\d\d|\d(?=[.:])) (?P<dot>[-_.:]?) (?P<minute>\d\d) (?P=dot) (?P<second>\d\d) \d{0,3}
    (?: \s?(?P<half>[AaPp])\.?[Mm] )?"""
_DATES = [
    re.compile(rf"(?<!\d) {day} (?:{_CLOCK})? (?!\d)", re.VERBOSE)
    for day in (_YEAR_FIRST, _DAY_FIRST)
]
# Facebook, WeChat and some cameras count milliseconds since 1970.
_INSTANT = re.compile(r"(?:FB_IMG_|mmexport|microMsg\.|wx_camera_|IMG_)?(1[3-9]\d{8})\d{3}", re.I)
# Digits in a hash, a UUID or a Flickr id look like a date by chance.
_RANDOM = re.compile(
    r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|(?=[\da-f]{10})[\da-f]*\d[a-f]+\d[\da-f]*|\A.*_o\Z",
    re.I,
)
# Eight digits in a row are more often a counter than a day before cameras named files so.
_EARLIEST_BARE_YEAR = 1990


def date_in_name(stem: str) -> datetime | None:
    stem = _RANDOM.sub("", stem)
    found = [_spelled(match) for pattern in _DATES for match in pattern.finditer(stem)]
    if instant := _INSTANT.fullmatch(stem):
        found.append(datetime.fromtimestamp(int(instant[1])))
    latest = datetime.now() + timedelta(days=2)
    taken = next((each for each in found if each and each < latest), None)
    # Pixel phones name their photos in UTC.
    if taken and stem.startswith("PXL_") and taken.year > _EARLIEST_BARE_YEAR:
        return taken.replace(tzinfo=UTC).astimezone().replace(tzinfo=None)
    return taken


def _spelled(match: re.Match[str]) -> datetime | None:
    try:
        day = date(*map(int, match.group("year", "month", "day")))
    except ValueError:
        return None
    if match[0][:8].isdigit() and day.year < _EARLIEST_BARE_YEAR:
        return None
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] in "Pp")
    if hour < 24 and minute < 60 and second < 60:
        return datetime.combine(day, time(hour, minute, second))
    # What follows is a counter, unless it runs on from the day as one long number.
    return None if match[0].isdigit() else datetime.combine(day, time())
