"""IPTC records, which older tools write in any encoding."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from indexer.reading.details import MAX_TEXTS, decode
from indexer.reading.records import MAX_TEXT_LENGTH, Details

Records = defaultdict[int, list[bytes]]

_KEYWORDS, _DATE_CREATED, _TIME_CREATED = 25, 55, 60
_TITLES, _CAPTIONS, _PLACES = (5, 105), (120,), (92, 90, 95, 101)
_APPLICATION_RECORD = 2
_MOST_RECORDS, _MOST_KEYWORD_BYTES = 20_000, 1_000_000
_RESOURCE = b"8BIM\x04\x04"
# The standard allows a keyword 64 bytes, and a writer may stop short of a whole character.
_CLIPPED_LENGTHS = range(61, 65)
_LEGACY_ENCODINGS = "utf-8 ascii cp1252 cp1250 cp1251 cp1253 mac-roman cp932 gbk cp949".split()
_COMMA_OUTSIDE_NUMBERS = re.compile(r"(?<!\d),|,(?!\d)")


def read_records(block: bytes) -> Records:
    """The datasets of bare IPTC data, or of that among Photoshop's resources.

    Pillow's reader is tied to JPEG and TIFF files, and gives up on all records at a stray byte.
    """
    if not block.startswith(b"\x1c"):
        block = _unwrap(block)
    records: Records = defaultdict(list)
    at = 0
    for _ in range(_MOST_RECORDS):
        if len(head := block[at : at + 5]) < 5 or head[0] != 0x1C:
            return records
        at, size = at + 5, int.from_bytes(head[3:])
        if size & 0x8000:
            digits = size & 0x7FFF
            at, size = at + digits, int.from_bytes(block[at : at + digits])
        if at + size > len(block):
            raise ValueError("it is cut short")
        if head[1] == _APPLICATION_RECORD:
            records[head[2]].append(block[at : at + size].rstrip(b"\0"))
        at += size
    raise ValueError(f"it has {_MOST_RECORDS:,} records or more")


def keywords(records: Records, known: Collection[str]) -> list[str]:
    """The keywords that are more than a clipped or garbled copy of a `known` one."""
    found: Sequence[bytes] = records[_KEYWORDS]
    if not found:
        return []
    if sum(map(len, found)) > _MOST_KEYWORD_BYTES:
        raise ValueError(f"its keywords have more than {_MOST_KEYWORD_BYTES:,} characters")
    names = _new_among(found, known)
    if len(found) == 1 and names and names[0].casefold() not in map(str.casefold, known):
        return names[0].split(";") if ";" in names[0] else _COMMA_OUTSIDE_NUMBERS.split(names[0])
    return names


def created(records: Records) -> str:
    return b" ".join(records[_DATE_CREATED][:1] + records[_TIME_CREATED][:1]).decode("latin-1")


def read_details(records: Records, known: Details) -> Details:
    """Those that are more than a clipped or garbled copy of a `known` one."""
    texts = (*known.titles, *known.captions, *known.places)

    def new(datasets: Sequence[int]) -> tuple[str, ...]:
        found = [each[: 4 * MAX_TEXT_LENGTH] for at in datasets for each in records[at][:MAX_TEXTS]]
        return tuple(_new_among(found, texts)) if found else ()

    return Details(new(_TITLES), new(_CAPTIONS), new(_PLACES))


def _new_among(found: Sequence[bytes], known: Collection[str]) -> list[str]:
    """A word is too short to tell its encoding by, so the known ones are encoded instead."""
    copies = {name.encode() for name in known if name.isascii()}
    foreign = (name for name in known if not name.isascii())
    copies |= {name.encode(each, "replace") for name in foreign for each in _LEGACY_ENCODINGS}
    copies |= {copy[:length] for copy in copies for length in _CLIPPED_LENGTHS}
    return [decode(record) for record in found if record not in copies]


def _unwrap(resources: bytes) -> bytes:
    if not (rest := resources.partition(_RESOURCE)[2]):
        return b""
    start = (rest[0] + 2) // 2 * 2 + 4  # past a name of even length, and the size
    return rest[start : start + int.from_bytes(rest[start - 4 : start])]
