"""Choosing what is exported and what is guessed, on the command line."""

import csv
import io

import pytest

import tagrank as api
from indexer.library import Library
from tests.scenes import label, save, sidecar, upload
from tests.tagrank.test_cli import lines
from tests.tagrank.test_cli import tagrank as tagrank


@pytest.fixture
def folder(tagrank, tmp_path):
    """Three takes have "dog", and it is guessed on the fourth."""
    for take in range(4):
        path = tmp_path / f"photos/{take}/a.jpg"
        save(path, "dog", take, ["Pets|dog"] * (take < 3), taken=f"2020-05-01 12:0{take}:00")
    for scene in ("forest", "street", "beach"):
        save(tmp_path / f"photos/{scene}.jpg", tags=[scene])
    tagrank("add", tmp_path / "photos")
    return tmp_path / "photos"


def names(rows):
    return {tag["name"] for row in rows for tag in row["tags"]}


def test_an_export_takes_a_query_and_can_leave_out_suggestions(tagrank, folder, settings):
    [row] = lines(tagrank("export", "--query", "tag:forest"))
    assert row["path"] == str(folder / "forest.jpg")
    with api.Library(settings.library) as library:
        assert list(library.export("tag:forest")) == [row]
    table = tagrank("export", "--query=tag:dog", "--format=csv").stdout
    assert ["dog" in row["suggested"] for row in csv.DictReader(io.StringIO(table))][3:] == [True]
    assert lines(tagrank("export", "--query=tag:dog", "--no-suggestions"))[3]["tags"] == []
    assert lines(tagrank("export", "--query=tag:dog", "--owner=nobody")) == []
    tagrank("export", "--query=(dog", status=2)

    guessed = sidecar(folder / "3/a.jpg")
    assert "1 created, 3 updated" in tagrank("export", "--format=xmp", "--query=tag:dog").stderr
    assert "suggestions|dog" in guessed.read_text()
    tagrank("export", "--format=xmp", "--no-suggestions")
    tagrank("add", folder)
    assert "dog" not in guessed.read_text()
    assert [row["removed"] + row["dropped"] for row in lines(tagrank("export"))] == [[]] * 7


def test_a_querys_photos_are_copied_and_no_file_is_replaced(tagrank, folder, settings, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "a.jpg").write_text("mine")
    with Library(settings) as library:
        upload(library, None, "../../sent", tags=["dog"])
    (folder / "1/a.jpg").unlink()
    label(folder / "2/a.jpg", ["Pets|dog", "darktable|changed"])
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    command = "export", "--query", "tag:dog", "--copy-to", out

    assert "4 copied" in tagrank(*command, "--dry-run", status=1).stderr
    assert len(list(out.iterdir())) == 1
    assert "1/a.jpg: the photo is missing" in tagrank(*command, status=1).stderr
    copies = ["a (2).jpg", "a (3).jpg", "a (4).jpg", "sent0.jpg"]
    assert {path.name for path in out.iterdir()} == {
        "a.jpg",
        *copies,
        *(f"{c}.xmp" for c in copies),
    }
    assert (out / "a.jpg").read_text() == "mine"
    assert (out / "a (3).jpg").read_bytes() == before[folder / "2/a.jpg"]
    assert "darktable|changed" in (out / "a (3).jpg.xmp").read_text()
    assert "Pets|dog" in (out / "sent0.jpg.xmp").read_text()
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before
    assert "0 copied, 0 created, 0 updated, 4 unchanged" in tagrank(*command, status=1).stderr
    assert "inside the library" in tagrank(*command[:-1], settings.library / "x", status=2).stderr


def test_the_choices_of_words_hold_in_search_and_in_sidecars(tagrank, folder, tmp_path):
    (listed := tmp_path / "list.txt").write_bytes("Tiere\r\n  Hündchen\r\n".encode("cp1252"))
    imported = tagrank("words", "import", listed).stderr
    assert "list.txt: not UTF-8" in imported and "2 keywords. 0 can be guessed" in imported
    tagrank("words", "only", "on")
    assert len(lines(tagrank("search", "tag:dog", "--json"))) == 3
    tagrank("words", "call", "dog", "Hündchen")
    assert len(lines(tagrank("search", "hundchen", "--json"))) == 4
    tagrank("export", "--format=xmp")
    assert "suggestions|Hündchen" in sidecar(folder / "3/a.jpg").read_text(encoding="utf-8")
    assert "Tiere|Hündchen" in sidecar(folder / "0/a.jpg").read_text(encoding="utf-8")
    assert "dog" not in names(lines(tagrank("export")))

    tagrank("words", "never", "Hündchen", "sky")
    assert len(lines(tagrank("search", "tag:dog", "--json"))) == 3
    assert tagrank("words", "show").stdout.splitlines() == [
        *("list\t2", "only\ton", "never\tHündchen", "never\tsky", "call\tdog\tHündchen")
    ]
    for words in ["allow", "Hündchen", "sky"], ["uncall", "dog"], ["forget"]:
        tagrank("words", *words)
    assert tagrank("words", "show").stdout == "list\t0\nonly\toff\n"
    assert "no photos yet" in tagrank("words", "never", "dog", "--owner", "Anna").stderr
