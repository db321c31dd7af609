"""A keyword list as Lightroom exports it: indented, with {synonyms} and [categories]."""

import csv
import re
from collections.abc import Iterator
from typing import IO, NamedTuple

import ftfy

from indexer.errors import Refused
from indexer.names import MAX_NAME_LENGTH
from indexer.reading.keywords import MAX_LEVELS, Levels, clean, typed_levels
from indexer.reading.records import Keyword
from tagger.words.normal_forms import normal_form

MAX_LIST_BYTES = 4 * 2**20
MAX_LIST_WORDS = 50_000

_OTHER_FORMATS = re.compile(
    rb"(\xef\xbb\xbf)?(PK\x03\x04|%PDF|\{\\rtf|<|\xd0\xcf\x11\xe0|SQLite f)"
)
# Lightroom's other export has four columns of options before each line, named in its language.
_OPTIONS = re.compile(r"(?:[YN]?,){4}")
_SYNONYM = re.compile(r"\{([^{}]*)\}")
# As a spreadsheet saves a name with a comma or a quotation mark.
_QUOTED = re.compile(r'"((?:[^"]|"")*[,;"](?:[^"]|"")*)"')


class KeywordList(NamedTuple):
    synonyms: dict[Keyword, list[str]]  # of every keyword, in the list's order
    warnings: list[str]


class _Line(NamedTuple):
    number: int
    indent: str
    text: str


def read_keyword_list(file: IO[bytes], name: str) -> KeywordList:
    """Raises Refused with the cause, rather than guess at a keyword's parent."""
    try:
        text, warnings = _decode(file.read(MAX_LIST_BYTES + 1))
        synonyms = _parse(_lines(text))
    except ValueError as error:
        raise Refused(f"{name}: {error}") from error
    return KeywordList(synonyms, [f"{name}: {each}" for each in warnings])


def _decode(data: bytes) -> tuple[str, list[str]]:
    if len(data) > MAX_LIST_BYTES:
        raise ValueError(f"a keyword list can be {MAX_LIST_BYTES // 2**20} MB at most.")
    try:
        text, encoding = ftfy.guess_bytes(data)
    except UnicodeDecodeError as error:
        raise ValueError(f"it is not valid {error.encoding.upper()}. Save it as UTF-8.") from error
    if _OTHER_FORMATS.match(data) or "\0" in text.rstrip("\0"):
        raise ValueError(
            "it is not plain text, or is UTF-16 without a byte-order mark. Save it as UTF-8 text."
        )
    text, legacy = text.lstrip("\ufeff"), encoding.removeprefix("sloppy-")
    if encoding.startswith("utf"):
        return text, []
    return text, [f"not UTF-8, so read as {legacy}. If names look wrong, save it as UTF-8."]


def _lines(text: str) -> list[_Line]:
    filled = [each for each in enumerate(re.split(r"\r*\n|\r", text), 1) if clean(each[1])]
    if len(filled) > MAX_LIST_WORDS:
        raise ValueError(f"a keyword list can have {MAX_LIST_WORDS:,} lines at most.")
    if filled[1:] and all(_OPTIONS.match(line) for _, line in filled[1:]):
        filled = [(n, _after_options(n, line)) for n, line in filled if _OPTIONS.match(line)]
    return [
        _Line(number, line[: -len(line.lstrip())], line.strip())
        for number, line in filled
        if clean(line)
    ]


def _after_options(number: int, line: str) -> str:
    try:
        return ",".join(next(csv.reader([line]))[4:]).rstrip(",")
    except csv.Error as error:
        raise ValueError(f"line {number}: {error}.") from error


def _parse(lines: list[_Line]) -> dict[Keyword, list[str]]:
    found: dict[Keyword, list[str]] = {}
    # The keyword that is open at each depth.
    above: list[Levels] = []
    for line, depth in _depths(lines):
        try:
            if depth > len(above):
                raise ValueError("it is indented, but the line above is no keyword one level up")
            del above[depth:]
            own, synonyms = _split(line.text)
            levels = (*(above[-1] if above else ()), *own)
            if not levels:
                raise ValueError("a synonym must be indented below its keyword")
            if len(levels) > MAX_LEVELS + 1:
                raise ValueError(f"a keyword can have {MAX_LEVELS} parents at most")
        except ValueError as error:
            raise ValueError(f"line {line.number}: {error}.") from error
        for at in range(len(levels) - len(own), len(levels)):
            found.setdefault(Keyword(levels[at], levels[:at]), [])
        found[Keyword(levels[-1], levels[:-1])] += synonyms
        above += [levels] if own else []
        if max(len(found), len(synonyms)) > MAX_LIST_WORDS:
            raise ValueError(f"a keyword list can have {MAX_LIST_WORDS:,} keywords at most.")
    if not found:
        raise ValueError("it has no keywords.")
    return found


def _depths(lines: list[_Line]) -> Iterator[tuple[_Line, int]]:
    """The first line is at the top, and the first that is indented further sets the step."""
    margin = len(lines[0].indent) if lines else 0
    first = next((line for line in lines if len(line.indent) > margin), None)
    step = len(first.indent) - margin if first else 1
    tabs = first is not None and "\t" in first.indent
    for line in lines:
        depth, rest = divmod(len(line.indent) - margin, 1 if tabs else step)
        if line.indent.count("\t") not in ([len(line.indent)] if tabs else [0, margin]):
            raise ValueError(f"line {line.number}: tabs and spaces are mixed. Indent with either.")
        if depth < 0 or rest:
            raise ValueError(f"line {line.number}: its indentation fits none of the lines above.")
        yield line, depth


def _split(text: str) -> tuple[Levels, list[str]]:
    """A line's keyword, if it has one, and its synonyms."""
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1].replace('""', '"')
    elif text[0] in ",;" or text[-1] in ",;":
        raise ValueError("it looks like a row of a CSV file. Save the list as text with tabs")
    synonyms = list(filter(normal_form, map(clean, _SYNONYM.findall(text))))
    name = _SYNONYM.sub("", text).strip()
    if "\t" in name:
        raise ValueError("it has several columns. Put each keyword on a line of its own")
    if "{" in name or "}" in name:
        raise ValueError("a brace has no partner")
    if name.startswith("[") and name.endswith("]"):
        name = name[1:-1]
    levels = tuple(filter(normal_form, typed_levels(clean(name))))
    if any(len(each) > MAX_NAME_LENGTH for each in (*levels, *synonyms)):
        raise ValueError(f"a keyword can be {MAX_NAME_LENGTH} characters long at most")
    return levels, synonyms
