import json
from datetime import datetime

import pytest

from indexer.reading.records import Keyword
from tests.indexer.reading.files import found, messages, put

CSV = """path,owner,taken,tags
p/a.jpg,Zoë,2024-01-31 18:30,"café; Example, Pat"
p/b.jpg,bob,,007
"""
A = {
    "path": "p/a.jpg",
    "owner": "Zoë",
    "taken": "2024-01-31T18:30",
    "tags": ["café", "Example, Pat"],
}
B = {"path": "p/b.jpg", "owner": "bob", "taken": None, "tags": ["007"]}
LINES = f"{json.dumps(A, ensure_ascii=False)}\n{json.dumps(B)}\n"
EXPECTED = [
    ("a.jpg", "Zoë", datetime(2024, 1, 31, 18, 30), ["café", "Example, Pat"]),
    ("b.jpg", "bob", None, ["007"]),
]


@pytest.fixture
def manifest(tmp_path):
    put(tmp_path / "p" / "a.jpg")
    put(tmp_path / "p" / "b.jpg")
    return lambda text, name="list.csv": put(tmp_path / name, text)


def listed(manifest):
    return [
        (each.path.name, said.owner, said.taken, [keyword.name for keyword in said.keywords])
        for each in found(manifest)
        if (said := each.listing)
    ]


@pytest.mark.parametrize("text", [CSV, LINES], ids=["csv", "jsonl"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n\n"),
        lambda text: text.rstrip(),
        lambda text: "# exported today\n" + text,
        lambda text: text.replace("é", "e\u0301").replace("ë", "e\u0308"),
        lambda text: text.replace("path", "File Name ").replace("tags", "KEYWORDS"),
        lambda text: text.replace("p/", "./p/../p/").replace("a.jpg", "A.JPG"),
        lambda text: text.replace("p/", "p\\\\"),
        lambda text: text + "\ufeff" + text,
    ],
)
def test_the_way_of_saving_makes_no_difference(manifest, text, save):
    path = manifest(save(text), "list.TXT")
    assert (listed(path), messages(path)) == (EXPECTED, [])


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\n"
        + CSV.replace(",", ";").replace("; Pat", ", Pat").replace("2024-01-31", "31.1.2024"),
        "tags\ttaken\towner\tpath\n"
        "café;Example, Pat\t1/31/24 6:30 PM\tZoë\tp/a.jpg\n007\t\tbob\tp/b.jpg",
        "Photos,,,\n,,,\n" + CSV + ",,,\n",
        "[Draft] photos of 2024\n" + CSV,
        CSV.replace("\n", ",\n"),
        CSV.replace("\n", ",checked\n"),
        CSV.replace("Zoë,", ' "Zoë" , ').replace("bob,", " bob , "),
        CSV.replace("; ", "\n"),
        CSV.replace('"café; Example, Pat"', "\"['café', 'Example, Pat']\""),
        "path,owner,taken,tag,tag\n"
        'p/a.jpg,Zoë,2024-01-31 18:30,café,"""Example, Pat"""\np/b.jpg,bob,,007',
        CSV.replace('café; Example, Pat"', 'café;"\np/a.jpg,Zoë,,"Example, Pat;"'),
        json.dumps([A, B]),
        json.dumps([A, B], indent=2),
        json.dumps([A, B], indent=0),
        json.dumps(A | {"tags": "café; Example, Pat"}) + "\n" + json.dumps(B | {"taken": ""}),
    ],
    ids=range(15),
)
def test_the_layout_makes_no_difference(manifest, text):
    path = manifest(text)
    assert (listed(path), messages(path)) == (EXPECTED, [])


def test_a_legacy_encoding_is_read_and_named(manifest):
    path = manifest(CSV.encode("cp1252"))
    assert listed(path) == EXPECTED
    assert messages(path) == [
        "not UTF-8, so read as windows-1252. If names look wrong, save it as UTF-8"
    ]


@pytest.mark.parametrize(
    "cell", ['"sea, red rose"', "sea|red rose", "sea,red rose", "sea; red rose"]
)
def test_separators_between_tags(manifest, cell):
    assert listed(manifest(f"path,tags\np/a.jpg,{cell}"))[0][3] == ["sea", "red rose"]


def test_an_export_needs_no_suffix(manifest):
    assert listed(manifest(LINES, "backup")) == EXPECTED


def test_numbers_in_json_stay_as_typed(manifest):
    path = manifest('{"path": "p/a.jpg", "owner": 7, "tags": [2019, 1.50, 1e3]}')
    assert listed(path) == [("a.jpg", "7", None, ["2019", "1.50", "1e3"])]


@pytest.mark.parametrize(
    "spelled",
    [
        "2024-02-03T18:30:00+09:00",
        "2024:02:03 18:30:00",
        "2024/2/3 6:30 pm",
        "03.02.2024 18:30",
        "3 Feb 2024 18:30",
        "February 3, 2024 at 6:30 PM",
        "Sat Feb  3 18:30:00 2024",
        "2024年2月3日 18:30",
        "45325.7708333",
    ],
)
def test_spellings_of_a_date(manifest, spelled):
    path = manifest(f'path,taken\np/a.jpg,"{spelled}"')
    assert (listed(path)[0][2], messages(path)) == (datetime(2024, 2, 3, 18, 30), [])


@pytest.mark.parametrize(("other", "month"), [("31/01/2024", 2), ("01/31/2024", 3)])
def test_other_rows_tell_whether_the_day_comes_first(manifest, other, month):
    assert listed(manifest(f"path,taken\np/a.jpg,03/02/2024\np/b.jpg,{other}"))[0][2].month == month


@pytest.mark.parametrize(
    ("spelled", "cause"),
    [
        ("03/02/2024", "the day or the month could be first"),
        *(
            (each, "is not a date")
            for each in ("2024-02-30", "3 Feb", "soon", "18:30", "1706985000")
        ),
    ],
)
def test_a_doubtful_date_is_left_out_and_named(manifest, spelled, cause):
    path = manifest(f"path,taken,tags\np/a.jpg,{spelled},sea")
    assert listed(path) == [("a.jpg", None, None, ["sea"])]
    (notice,) = messages(path)
    assert notice.startswith("line 2") and spelled in notice and cause in notice


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"path": "p/a.jpg", "tags": ["sea"', "line 2, column 35 is not valid JSON"),
        ('"p/a.jpg"', "line 2 is not an object"),
        ('{"tags": []}', "line 2 has no path"),
        ('{"path": ["p/a.jpg"]}', "line 2: “path” must be text"),
        ('{"path": "p/a.jpg", "tags": {"sea": 1}}', "line 2: “tags” must be a list"),
        ('{"path": "p/a.jpg", "owner": "a\\u0000"}', "control characters"),
        ('{"path": "p/a.jpg", "shared": "perhaps"}', "“shared” must be true or false"),
        ('{"path": "p/gone.jpg"}', "No such file or directory (line 2 of list.jsonl)"),
        ('{"path": "p\\u0000/\\ud800.jpg"}', "not a valid file name"),
        ('{"path": "p"}', "not a regular file"),
        ("[" * 100_000, "line 2 is nested too deeply"),
    ],
    ids=range(11),
)
def test_a_bad_line_costs_only_itself(manifest, bad, cause):
    path = manifest(LINES.replace("\n", f"\n{bad}\n", 1), "list.jsonl")
    assert listed(path) == EXPECTED
    (problem,) = messages(path)
    assert cause in problem


def test_an_open_quote_does_not_swallow_the_next_rows(manifest):
    path = manifest(CSV.replace("\n", '\np/a.jpg,eve,,"sea\n', 1))
    assert listed(path) == EXPECTED
    (problem,) = messages(path)
    assert problem.startswith("line 2 has a stray quote")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("path,tags\n", "it lists no photos"),
        ("Bild;Wörter\np/a.jpg;See", "no header row with a column “path”"),
        (CSV.encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        ("path,Wörter\np/a.jpg,See", "ignored “Wörter”, and found no owner or taken or tags"),
        ("tags,path\nsea,sand,p/a.jpg", "line 2 has more cells than the header"),
        ('path,tags\np/a.jpg,a;b\np/b.jpg,"c, d"', "“c, d” on line 3 is one tag"),
        ("{}\n" + "{\x01\n" * 500, "400 more lines could not be read"),
    ],
    ids=range(8),
)
def test_a_message_names_the_cause(manifest, text, cause):
    assert [each for each in messages(manifest(text)) if cause in each]


def test_an_export_restores_only_what_people_said(manifest):
    exported = [
        {"name": "Rome", "confidence": 1.0, "source": "owner", "parents": ["Places", "Italy"]},
        *({"name": each, "confidence": 0.9, "source": each} for each in ("batch", "visual")),
    ]
    row = {
        "path": "p/a.jpg",
        "tags": exported,
        "removed": ["cat"],
        "dropped": ["x"],
        "shared": True,
    }
    (candidate,) = found(manifest(json.dumps(row)))
    listing = candidate.listing
    assert listing.keywords == (Keyword("Rome", ("Places", "Italy")),)
    assert (listing.removed, listing.dropped, listing.shared) == (("cat",), ("x",), True)


def test_only_an_edited_row_changes_its_signature(manifest):
    before = [each.listing.signature for each in found(manifest(CSV))]
    after = [
        each.listing.signature for each in found(manifest("Title\n" + CSV.replace("007", "008")))
    ]
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False]
