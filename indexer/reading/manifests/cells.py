"""Lists and formula-like text in a spreadsheet's cell, in both directions."""

import re
from collections.abc import Iterable
from functools import cache

_SEPARATORS = ";\n,|"
# A spreadsheet may split a row at a semicolon or a tab that was meant as part of a cell.
_FORMULA = re.compile(r"(?:\A|(?<=[;\t\r\n]))(?='*[=+\-@＝＋－＠\t\r])")
_DEFUSED = re.compile(r"(?:\A|(?<=[;\t\r\n]))'(?='*[=+\-@＝＋－＠\t\r])")
_QUOTED = r'"((?:[^"]|"")*+)"'
# A list as Python or JSON prints it, which is what pandas saves.
_LITERAL_ITEM = r"""'([^']*)'|"([^"]*)\""""
_LITERAL = re.compile(rf"\[(?:\s*(?:{_LITERAL_ITEM})\s*,?)*+\]")


def defuse(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text as a formula."""
    return _FORMULA.sub("'", cell)


def restore(cell: str) -> str:
    return _DEFUSED.sub("", cell) if "'" in cell else cell


def join(names: Iterable[str]) -> str:
    return "; ".join(map(_quoted, names))


def separator_of(cells: Iterable[str]) -> str:
    """One for a whole column, so that "Example, Pat" stays whole where semicolons separate."""
    text = " ".join(re.sub(_QUOTED, "", cell) for cell in cells)
    return next((each for each in _SEPARATORS if each in text), _SEPARATORS[0])


def split(cell: str, separator: str) -> list[str]:
    if _LITERAL.fullmatch(cell):
        return ["".join(each) for each in re.findall(_LITERAL_ITEM, cell)]
    items = _item(separator).findall(cell)
    return [quoted.replace('""', '"') or plain.strip() for quoted, plain in items]


def _quoted(name: str) -> str:
    if re.search(rf'[{_SEPARATORS}"\[]', name):
        return '"' + name.replace('"', '""') + '"'
    return name


@cache
def _item(separator: str) -> re.Pattern[str]:
    return re.compile(rf"{_QUOTED} *(?=[{separator}\n]|\Z)|([^\s{separator}][^{separator}\n]*)")
