import io

import pytest

from indexer.errors import Refused
from indexer.reading import keyword_list
from indexer.reading.keyword_list import read_keyword_list

LIST = """\
[Natur]
\tPflanzen
\t\tBlüte
\t\t\t{flower}
\t\t\t{Blume}
\t\t\tRose, wild
\tAC/DC
Café
"""
READ = {
    "Natur": [],
    "Natur>Pflanzen": [],
    "Natur>Pflanzen>Blüte": ["flower", "Blume"],
    "Natur>Pflanzen>Blüte>Rose, wild": [],
    "Natur>AC/DC": [],
    "Café": [],
}
HEADER = "Include On Export,Export Containing Keywords,Export Synonyms,Person Type Keyword,\n"


def read(text, encoding="utf-8"):
    data = text if isinstance(text, bytes) else text.encode(encoding)
    synonyms, warnings = read_keyword_list(io.BytesIO(data), "list.txt")
    return {">".join([*each.parents, each.name]): synonyms[each] for each in synonyms}, warnings


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", " \t\n\n"])
@pytest.mark.parametrize("step", ["\t", " ", "  ", "    ", "\u00a0\u00a0"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_is_the_same_however_it_was_saved(end, step, encoding):
    assert read(LIST.replace("\t", step).replace("\n", end), encoding) == (READ, [])


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "".join(f'Y,Y,Y,N,"{line}"\n' for line in LIST.splitlines()),
        LIST.replace("Rose, wild", '"Rose, wild"'),
        LIST.replace("ü", "u\u0308").rstrip(),
        LIST.replace("\n\t\t\t{", " {"),
        "".join(f"\t{line}\n" for line in LIST.splitlines()),
        LIST.replace("[Natur]\n\tPflanzen", "Natur\n\tPflanzen") + "Natur|AC/DC\n",
    ],
    ids=["with options", "quoted", "decomposed", "synonyms inline", "margin", "path"],
)
def test_other_forms(text):
    assert read(text) == (READ, [])


@pytest.mark.parametrize(("encoding", "end"), [("cp1252", "\r\n"), ("mac-roman", "\r")])
def test_a_legacy_encoding_is_read_with_a_warning(encoding, end):
    words, [warning] = read(LIST.replace("\n", end), encoding)
    assert words == READ
    assert warning.startswith("list.txt: not UTF-8")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\n\tb\n    c\n", "line 3: tabs and spaces are mixed"),
        ("a\n  b\n\tc\n", "line 3: tabs and spaces are mixed"),
        ("a\n    b\n  c\n", "line 3: its indentation fits none"),
        ("a\n\n\t\tb\n", "line 3: it is indented, but"),
        ("a\n\t{b}\n\t\tc\n", "line 3: it is indented, but"),
        ("a\n{b}\n", "line 2: a synonym must be indented"),
        ("a\n\t{b\n", "line 2: a brace"),
        ("a\tb\n", "line 1: it has several columns"),
        ("a;;\n;b;\n", "line 1: it looks like a row of a CSV file"),
        ("a" * 201, "line 1: a keyword can be 200 characters"),
        ("".join("\t" * depth + "a\n" for depth in range(34)), "line 34: a keyword can have 32"),
        ("a\n" * 50_001, "50,000 lines"),
        (" \n", "no keywords"),
        (b"{\\rtf1 Natur}", "not plain text"),
        (LIST.encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        (LIST.encode("utf-16")[:-1], "not valid UTF-16"),
        (b"a" * (keyword_list.MAX_LIST_BYTES + 1), "4 MB"),
    ],
    ids=range(17),
)
def test_a_list_in_doubt_is_refused_with_the_cause(text, cause):
    with pytest.raises(Refused, match=rf"^list\.txt: .*{cause}"):
        read(text)
