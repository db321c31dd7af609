import csv
import io
import json
import subprocess
import sys
from urllib.request import urlopen

import pytest
from click.testing import CliRunner

from indexer.access.editing import Editor
from indexer.intake import judging
from indexer.library import Library
from indexer.pipeline.waking import Workers
from indexer.settings import Settings
from tagrank._cli import main
from tests.conftest import environment
from tests.scenes import id_of, save, sidecar
from tests.waiting import eventually


@pytest.fixture
def tagrank(settings):
    def run(*arguments, status=0, **variables):
        result = CliRunner().invoke(
            main, map(str, arguments), env=environment(settings) | variables, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "photos/a.jpg", tags=["Places|Lisbon", "=Oma"], taken="2019-07-01 10:30:00")
    save(tmp_path / "photos/b.jpg", tags=["Porto", "Blurry", "Rio"])
    return tmp_path / "photos"


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def said(tagrank, **variables):
    """What people said, by file."""
    return {
        row["path"]: (
            row["owner"],
            row["taken"],
            sorted(tag["name"] for tag in row["tags"] if tag["source"] == "owner"),
            row["removed"],
        )
        for row in lines(tagrank("export", **variables))
    }


def test_add_search_and_export(tagrank, folder):
    (folder / "notes.txt").write_text("no photo")
    added = tagrank("add", folder, "--owner", "Ann")
    assert added.stdout == ""
    assert added.stderr.endswith("2 added, 0 unchanged, 1 skipped, 0 failed\n")

    [hit] = lines(tagrank("search", "lisbon", "--json"))
    row = next(row for row in lines(tagrank("export")) if row["id"] == hit["id"])
    names = [tag["name"] for tag in row["tags"]]
    assert hit["path"] == row["path"] == str(folder / "a.jpg")
    assert hit["score"] == pytest.approx(-(names.index("Lisbon") + 1) + 1 / len(names))
    assert (row["owner"], row["taken"]) == ("Ann", "2019-07-01T10:30:00")
    assert (row["width"], row["height"]) == (96, 64)
    assert tagrank("search", "-lisbon").stdout.endswith("b.jpg\n")


def test_failures_are_named_counted_and_listed(tagrank, folder):
    (folder / "bad.jpg").write_text("no photo")
    added = tagrank("add", folder, folder / "absent.jpg", status=1)
    assert "2 added, 0 unchanged, 0 skipped, 2 failed" in added.stderr
    for output in (added.stderr, tagrank("status").stdout):
        assert "bad.jpg: " in output
        assert "absent.jpg: " in output
    tagrank("doctor", status=1)
    save(folder / "bad.jpg")
    assert "3 photos" in tagrank("status", "--retry").stdout


def test_add_goes_on_after_ctrl_c(tagrank, folder, monkeypatch):
    def interrupt(library):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(judging, "_FILES_AT_ONCE", 1)
        patch.setattr(Workers, "wake", interrupt)
        assert "Stopped" in tagrank("add", folder, status=130).stderr
    assert "1 added, 1 unchanged" in tagrank("add", folder).stderr
    assert "Waiting jobs" not in tagrank("status").stdout


def test_a_malformed_query_is_pointed_at(tagrank):
    assert tagrank("search", "dog (cat", status=2).stderr.endswith("  dog (cat\n      ^\n")


@pytest.mark.parametrize("kind", ["jsonl", "csv", "xmp"])
def test_an_export_restores_what_people_said(tagrank, folder, settings, tmp_path, kind):
    tagrank("add", folder)
    with Library(settings) as library:
        editor = Editor(library, None)
        editor.tag([id_of(library, "b.jpg")], add=["Rome, GA"], remove=["Blurry", "cat"])
        editor.rename("Rio", "Douro")
    originals = {path: path.read_bytes() for path in folder.glob("*.jpg")}
    (exported := tmp_path / f"export.{kind}").write_bytes(
        tagrank("export", "--format", kind).stdout_bytes
    )
    new = {"TAGRANK_LIBRARY": str(tmp_path / "new")}
    tagrank("add", folder if kind == "xmp" else exported, **new)
    assert said(tagrank, **new) == said(tagrank)
    assert {path: path.read_bytes() for path in originals} == originals


def test_a_spreadsheet_gets_no_formula(tagrank, tmp_path):
    tagrank("add", save(tmp_path / "a.jpg", tags=["=1+1"]), "--owner", "@ann")
    table = csv.reader(io.StringIO(tagrank("export", "--format", "csv").stdout))
    assert not [cell for row in table for cell in row if cell.startswith(("=", "@"))]


def test_a_dry_run_writes_nothing(tagrank, tmp_path):
    tagrank("add", save(tmp_path / "photos/a.jpg"))
    with Library(Settings.from_environment(library=tmp_path / "library")) as library:
        Editor(library, None).tag([1], add=["Oma"])
    assert "created" in tagrank("export", "--format", "xmp", "--dry-run").stdout
    assert [path.name for path in (tmp_path / "photos").iterdir()] == ["a.jpg"]


def test_a_sidecar_never_mixes_two_owners_tags(tagrank, tmp_path):
    path = save(tmp_path / "photos/a.jpg")
    for owner in ("Ann", "Bob"):
        (manifest := tmp_path / f"{owner}.csv").write_text(f"path,tags\n{path},word of {owner}")
        tagrank("add", manifest, "--owner", owner)
    assert "Ann and Bob own it" in tagrank("export", "--format=xmp", status=1).stderr
    tagrank("export", "--format=xmp", "--owner=Bob")
    written = sidecar(path).read_text(encoding="utf-8")
    assert "word of Bob" in written
    assert "word of Ann" not in written


def test_a_wrong_encoder_is_named_and_changes_nothing(tagrank, folder):
    tagrank("add", folder)
    assert str(folder) in tagrank("add", folder, status=1, TAGRANK_ENCODER=str(folder)).stderr
    assert "owed" not in tagrank("status", TAGRANK_ENCODER=None).stdout


def test_backup_restore_reindex_and_doctor(tagrank, folder, tmp_path):
    tagrank("add", folder)
    tagrank("backup", tmp_path / "backup")
    new = {"TAGRANK_LIBRARY": str(tmp_path / "new")}
    tagrank("restore", tmp_path / "backup", **new)
    tagrank("reindex", **new)
    tagrank("doctor", **new)
    assert said(tagrank, **new) == said(tagrank)


def test_logs_can_be_json(tagrank, tmp_path):
    stderr = tagrank("add", tmp_path / "absent.jpg", status=1, TAGRANK_LOG_FORMAT="json").stderr
    record = json.loads(stderr.splitlines()[0])
    assert (record["level"], "absent.jpg" in record["message"]) == ("WARNING", True)


def test_a_bad_setting_is_named(tagrank):
    assert "TAGRANK_BATCH_HOURS" in tagrank("status", status=2, TAGRANK_BATCH_HOURS="x").stderr


def test_a_tag_search_loads_no_model_and_no_server_client(tagrank, folder, settings):
    tagrank("add", folder)
    command = [sys.executable, "-X", "importtime", "-m", "tagrank", "search", "Porto"]
    done = subprocess.run(command, env=environment(settings), capture_output=True, text=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.stdout.endswith("b.jpg\n")
    assert not loaded & {"scipy", "sklearn", "onnxruntime", "PIL", "celery", "flask", "alembic"}


def served(address, query):
    with urlopen(f"{address}api/v1/search?q={query}") as answer:
        return sorted(photo["name"] for photo in json.load(answer)["photos"])


def test_serve_watches_its_folder_beside_add(tagrank, folder, settings, tmp_path):
    command = [sys.executable, "-m", "tagrank", "serve", folder, "--port", "0"]
    with subprocess.Popen(command, env=environment(settings), stderr=subprocess.PIPE) as server:
        try:
            address = server.stderr.readline().split()[-1].decode()
            save(folder / "c.jpg", tags=["Faro"])
            tagrank("add", save(tmp_path / "d.jpg", tags=["Faro"]))
            # Not exactly these two: the word is soon learnt, and then other photos may get it.
            eventually(lambda: {"c.jpg", "d.jpg"} <= set(served(address, "faro")))
            eventually(lambda: served(address, "") == ["a.jpg", "b.jpg", "c.jpg", "d.jpg"])
        finally:
            server.terminate()
    assert server.returncode == 0
