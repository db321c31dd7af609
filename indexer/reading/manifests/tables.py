"""CSV, as spreadsheets save it."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from indexer.reading.manifests import cells, columns
from indexer.reading.manifests.records import BadManifest, Lines, Row
from indexer.reading.records import Notice, Problem

MAX_TITLE_ROWS = 50
_MOST_LINES_A_ROW = 200
_DELIMITERS = ",;\t|"
_LISTS = ("tags", "removed", "dropped")


def read_table(manifest: Path, lines: Lines) -> Iterator[Row | Problem | Notice]:
    top = list(islice(lines, MAX_TITLE_ROWS + 1))
    at, delimiter, header = _find_header([line for _, line in top])
    fields = columns.assign(header)
    width = max(place for place, name in enumerate(header) if name) + 1
    body = []
    for each in _records(manifest, chain(top[at + 1 :], lines), delimiter):
        if isinstance(each, Problem):
            yield each
        elif any(each[1]) and tuple(each[1]) != header:
            body.append(each)

    lists = [place for field in _LISTS for place in fields.get(field, ())]
    separator = cells.separator_of(row[at] for _, row in body for at in lists if at < len(row))
    for number, row in body:
        # Tags that were typed without quotes run on into further columns.
        if any(row[width:]) and width - 1 not in fields.get("tags", ()):
            cause = f"line {number} has more cells than the header: quote a cell that holds"
            yield Problem(manifest, f"{cause} {delimiter!r}")
            continue
        row += [""] * (width - len(row))
        values: dict[str, object] = {header[at]: row[at] for at in range(width)}
        for field in fields.keys() & _LISTS:
            places = [*fields[field], *(range(width, len(row)) if field == "tags" else ())]
            values |= {header[at]: [] for at in fields[field]}
            values[header[places[0]]] = [
                n for at in places for n in cells.split(row[at], separator)
            ]
        yield Row(number, values)
    if separator == ";":
        yield from _mixed_separators(manifest, body, lists)


def _find_header(lines: Sequence[str]) -> tuple[int, str, tuple[str, ...]]:
    """The row, and the delimiter, that give the most known columns, a path among them."""
    readings = [
        (len(fields), -at, -_DELIMITERS.index(delimiter), names)
        for at, line in enumerate(lines)
        for delimiter in _DELIMITERS
        if "path" in (fields := columns.assign(names := _names(line, delimiter)))
    ]
    if not readings:
        start = lines[0].strip()[:60]
        raise BadManifest(f"no header row with a column “path” was found. It starts with “{start}”")
    _, at, delimiter, names = max(readings)
    return -at, _DELIMITERS[-delimiter], names


def _names(line: str, delimiter: str) -> tuple[str, ...]:
    row = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
    return tuple(name.strip() for name in row)


def _records(
    manifest: Path, lines: Lines, delimiter: str
) -> Iterator[tuple[int, list[str]] | Problem]:
    numbered = [(number, line) for number, line in lines if not line.startswith("```")]
    at = 0
    while at < len(numbered):
        number, line = numbered[at]
        further = range(at + 1, min(at + _MOST_LINES_A_ROW, len(numbered)))
        try:
            row, length = _record(line, (numbered[index][1] for index in further), delimiter)
        except csv.Error as error:
            # Only this line is lost, though its open quote would swallow those after it.
            yield Problem(manifest, f"line {number} has a stray quote or is too long: {error}")
            at += 1
        else:
            yield number, [cells.restore(cell.strip(" \n\xa0")) for cell in row]
            at += length


def _record(line: str, further: Iterator[str], delimiter: str) -> tuple[list[str], int]:
    """The record that starts in this line, and how many lines it takes."""
    is_open = line.count('"') % 2 == 1
    lines = (each.rstrip(" \n") + "\n" for each in chain([line], further if is_open else ()))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=is_open)
    return next(reader), reader.line_num


def _mixed_separators(
    manifest: Path, body: Sequence[tuple[int, list[str]]], lists: Sequence[int]
) -> Iterator[Notice]:
    found = ((number, row[at]) for number, row in body for at in lists)
    mixed = (each for each in found if cells.separator_of([each[1]]) == ",")
    if first := next(mixed, None):
        where = f"“{first[1][:60]}” on line {first[0]}"
        yield Notice(manifest, f"semicolons separate the tags in this file, so {where} is one tag")
