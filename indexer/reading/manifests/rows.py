"""A manifest's text as numbered rows, whichever of the two forms it has."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import IO, cast

import ftfy
from more_itertools import peekable

from indexer.reading.manifests.records import BadManifest, Lines, Row
from indexer.reading.manifests.tables import MAX_TITLE_ROWS, read_table
from indexer.reading.records import Notice, Problem

MAX_LINE_LENGTH = 16 * 2**20
MAX_FAULTS = 100
# The encoding is told from the start, so that an export of any size can be read line by line.
_SAMPLE_BYTES = 32 * 2**20
_JSON_START = re.compile(r"\s*(?:\{|\[\s*(?:\{|\]?\s*\Z))")
_BETWEEN_VALUES = re.compile(r"[\s,\]]*\[?[\s\]]*")
_COMMENTS = ("#", "//", "```")

# A tag like 007 or 1e3 stays as it was typed, and NaN is how pandas writes a blank.
_decode_json = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
).raw_decode


def read_rows(manifest: Path) -> Iterator[Row | Problem | Notice]:
    """Numbers in JSON come as text."""
    try:
        with manifest.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES) + file.readline(MAX_LINE_LENGTH)
        # A line of UTF-16 may end one byte after the line feed.
        encoding = ftfy.guess_bytes(sample + b"\0" * (len(sample) % 2))[1]
        if not encoding.startswith("utf"):
            name = encoding.removeprefix("sloppy-")
            yield Notice(
                manifest, f"not UTF-8, so read as {name}. If names look wrong, save it as UTF-8"
            )
        with manifest.open(encoding=encoding) as text:
            yield from _limited(manifest, _parse(manifest, _lines(text)))
    except OSError as error:
        yield Problem(manifest, error.strerror or str(error))
    except UnicodeDecodeError as error:
        yield Problem(manifest, f"it starts as {error.encoding}, but goes on in another encoding")
    except BadManifest as error:
        yield Problem(manifest, str(error))


def _parse(manifest: Path, lines: Lines) -> Iterator[Row | Problem | Notice]:
    top = list(islice(dropwhile(lambda each: not _has_content(each[1]), lines), MAX_TITLE_ROWS))
    if not top:
        raise BadManifest("the file is empty")
    if "\0" in top[0][1]:
        raise BadManifest("not a text file, or UTF-16 without a byte-order mark: save it as UTF-8")
    is_json = any(_JSON_START.match(line) for _, line in top)
    return (_read_json if is_json else read_table)(manifest, chain(top, lines))


def _lines(text: IO[str]) -> Lines:
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""), 1):
        if len(line) > MAX_LINE_LENGTH:
            raise BadManifest(f"line {number} is longer than {MAX_LINE_LENGTH:,} characters")
        # Files that were joined have a byte-order mark at each seam.
        yield number, line.lstrip("\ufeff")


def _has_content(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(_COMMENTS)


def _read_json(manifest: Path, lines: Lines) -> Iterator[Row | Problem]:
    """Objects in any layout: one a line or indented, by themselves or in an array."""
    ahead, at = peekable(each for each in lines if _has_content(each[1])), 0
    while ahead:
        number, line = ahead.peek()
        at = cast(re.Match[str], _BETWEEN_VALUES.match(line, at)).end()
        if at == len(line):
            _, at = next(ahead), 0
            continue
        try:
            value, at = _take_value(ahead, at)
        except (json.JSONDecodeError, RecursionError) as error:
            yield Problem(manifest, _fault(number, line, error))
            _, at = next(ahead), 0
            # The rest of an object that takes several lines.
            while line.strip() == "{" and ahead and not ahead.peek()[1].startswith(line.rstrip()):
                next(ahead)
        else:
            if isinstance(value, dict):
                yield Row(number, value)
            else:
                yield Problem(manifest, f'line {number} is not an object like {{"path": …}}')


def _take_value(ahead: "peekable[tuple[int, str]]", at: int) -> tuple[object, int]:
    """The value that starts here, and where it ends in its last line, which is left in `ahead`."""
    taken = 1
    while True:
        some = [line for _, line in ahead[:taken]]
        try:
            value, end = _decode_json(text := "".join(some), at)
            break
        except json.JSONDecodeError as error:
            if text[error.pos :].strip() or len(some) < taken or len(text) > MAX_LINE_LENGTH:
                raise
            taken *= 4
    for line in some:
        if end <= len(line):
            break
        _, end = next(ahead), end - len(line)
    return value, end


def _fault(number: int, line: str, error: json.JSONDecodeError | RecursionError) -> str:
    if isinstance(error, RecursionError):
        return f"line {number} is nested too deeply"
    # An object on one line that breaks off is at fault itself, not the line after it.
    broke_off = error.lineno > 1 and line.strip() != "{"
    below, column = (0, len(line.rstrip()) + 1) if broke_off else (error.lineno - 1, error.colno)
    return f"line {number + below}, column {column} is not valid JSON: {error.msg}"


def _limited(
    manifest: Path, rows: Iterable[Row | Problem | Notice]
) -> Iterator[Row | Problem | Notice]:
    """A file of another kind should not be reported line by line."""
    good = bad = 0
    for each in rows:
        good, bad = good + isinstance(each, Row), bad + isinstance(each, Problem)
        if bad <= MAX_FAULTS or not isinstance(each, Problem):
            yield each
    if bad > MAX_FAULTS:
        yield Problem(manifest, f"{bad - MAX_FAULTS:,} more lines could not be read")
    if not good and not bad:
        yield Notice(manifest, "it lists no photos")
