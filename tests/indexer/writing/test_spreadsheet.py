import csv
import io
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.reading.keywords import clean
from indexer.reading.manifests import read_manifest
from indexer.writing.spreadsheet import write_csv

AWKWARD = st.text(" \"',;|=+-@[]#`\\aé猫1", min_size=1, max_size=8).map(clean).filter(bool)


def row(typed=(), **changes):
    tags = [{"name": name, "confidence": 1.0, "source": "owner"} for name in typed]
    tags.append({"name": "guessed, sky", "confidence": 0.9, "source": "visual"})
    fixed = {"id": 1, "path": "/a.jpg", "owner": "Zoë", "taken": "2024-01-31T18:30:00"}
    fixed |= {"width": 96, "height": 64, "batch": 3, "shared": True, "removed": [], "dropped": []}
    return fixed | {"tags": tags} | changes


def written(*rows):
    write_csv(rows, out := io.BytesIO())
    return out.getvalue()


def test_the_file_is_utf8_with_a_mark_and_a_row_a_photo():
    assert written(row(["café", "sea"], removed=["cat"])).decode().splitlines() == [
        "\ufeffid,path,owner,taken,width,height,batch,shared,tags,suggested,removed,dropped,damage,"
        "title,alternate_of",
        '1,/a.jpg,Zoë,2024-01-31 18:30:00,96,64,3,true,café; sea,"""guessed, sky""",cat,,,,',
    ]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "a;=1+1", "a\t=1", "\t=1"])
def test_no_cell_is_a_formula_whichever_delimiter_is_assumed(text, delimiter):
    data = written(row([text], owner=text, path=text, removed=[text])).decode("utf-8-sig")
    cells = [cell for line in csv.reader(io.StringIO(data), delimiter=delimiter) for cell in line]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@", "\t"))]


@settings(max_examples=200)
@given(
    st.lists(AWKWARD, max_size=4, unique=True), st.lists(AWKWARD, max_size=2, unique=True), AWKWARD
)
def test_read_as_a_manifest_it_says_what_the_owner_said(tmp_path_factory, typed, removed, owner):
    path = tmp_path_factory.getbasetemp() / "export.csv"
    path.write_bytes(written(row(typed, removed=removed, dropped=["x"], owner=owner, path=owner)))
    ((written_path, listing),) = read_manifest(path)
    assert [keyword.name for keyword in listing.keywords] == typed
    assert (written_path, listing.owner, listing.removed) == (owner, owner, tuple(removed))
    assert (listing.dropped, listing.shared) == (("x",), True)
    assert listing.taken == datetime(2024, 1, 31, 18, 30)
