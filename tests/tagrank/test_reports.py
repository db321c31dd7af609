"""What the commands say about damaged files, and about names that would steer a terminal."""

import csv
import io
import json
import logging

import pytest
from click.testing import CliRunner

import tagrank
from tagrank._cli import main
from tests.conftest import environment
from tests.indexer.reading.files import encoded, put
from tests.scenes import draw, save

# Sets the window's title, starts a sequence in one character, and overwrites the line.
STEERING = "\x1b]0;title\x07\x9b2J\r\u202e"


@pytest.fixture
def run(settings):
    root = logging.getLogger()
    handlers = root.handlers[:]
    runner = CliRunner(env=environment(settings))
    yield lambda *words: runner.invoke(main, list(map(str, words)), color=True)
    root.handlers[:] = handlers
    for package in ("tagrank", "webui", "indexer", "tagger"):
        logging.getLogger(package).setLevel(logging.NOTSET)


def unprintable(text):
    return {each for each in text if not each.isprintable()} - {"\n"}


def test_a_cut_photo_gets_in_and_every_report_says_so(run, settings, tmp_path):
    path = put(save(tmp_path / "photos/dog.jpg", tags=["Rex"]), draw("dog")[:1500])
    added = run("add", path)
    assert added.exit_code == 0
    assert f"{path}: it is damaged, and shows only in part: it is cut short" in added.stderr
    assert f"{path}: it is cut short" in run("status").stdout
    assert f"{path} is damaged" in run("search", "Rex").stderr
    sheet = run("export", "--format", "csv").stdout
    rows = [json.loads(run(*words).stdout) for words in (["search", "--json", "Rex"], ["export"])]
    rows += csv.DictReader(io.StringIO(sheet))
    with tagrank.Library(settings.library) as library:
        rows += map(vars, library.search("Rex"))
    assert [row["damage"] for row in rows] == ["it is cut short"] * 4
    assert "list.csv" not in run("add", put(tmp_path / "list.csv", sheet)).stderr


def test_status_dismisses_failures(run, tmp_path):
    run("add", put(tmp_path / "a.jpg", "words"))
    assert "1 failed" in run("status").stdout
    assert "0 failed" in run("status", "--dismiss").stdout


@pytest.fixture
def hostile(tmp_path):
    folder = tmp_path / f"folder{STEERING}"
    put(folder / f"text{STEERING}\nforged.jpg", "words")
    put(folder / f"undecodable{STEERING}.png", encoded("PNG")[:-60])
    put(folder / f"cut{STEERING}.jpg", draw("dog")[:1500])
    put(folder / f"cut{STEERING}.jpg.xmp", "<")
    rows = [{"path": f"missing{STEERING}"}, {"path": "a", "taken": STEERING, STEERING: 1}]
    return folder, put(folder / "list.jsonl", "\n".join(map(json.dumps, rows)))


@pytest.mark.parametrize("level", ["warning", "debug"])
def test_names_and_cells_cannot_steer_the_terminal(run, hostile, monkeypatch, level):
    monkeypatch.setenv("TAGRANK_LOG_LEVEL", level)
    said = run("add", *hostile).output
    assert all(f"{name}\\x1b]0;" in said for name in ("text", "undecodable", "cut", "missing"))
    assert "\nforged" not in said
    for words in (["status", "--retry"], ["search", "owner:me"], ["doctor"]):
        said += run(*words).output
    said += run("backup", hostile[0]).output
    # The progress bar returns to the start of its line.
    assert unprintable(said) <= {"\r"}
    assert "2J\r" not in said


def test_nor_can_they_through_a_programs_own_log(settings, hostile, caplog, monkeypatch):
    monkeypatch.setenv("TAGRANK_ENCODER", "classic")
    with tagrank.Library(settings.library) as library:
        library.add(*hostile)
        shared = save(hostile[0] / "shared.jpg", "cat")
        manifest = put(hostile[0] / "shared.csv", "path,shared\nshared.jpg,yes\n")
        library.add(manifest)
        library.add(save(shared, "cat", take=1))
    assert "no longer shared" in caplog.text
    assert len(caplog.messages) >= 7
    assert unprintable("".join(caplog.messages)) == set()
