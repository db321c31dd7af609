"""Backups, restores and exports that are cut short."""

import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from click.testing import CliRunner

from indexer.access.editing import Editor
from indexer.library import Library
from indexer.operations import backups
from indexer.operations.leftovers import clear_partial_files
from indexer.storage import replacing, scratch_folder
from tagrank._cli import main
from tests.conftest import environment
from tests.freezing import frozen
from tests.scenes import add, found, save, upload
from tests.waiting import eventually
from tests.webui.clients import serving

# It freezes in the middle of the second file that it writes.
FROZEN_AMID_FILES = """
    from contextlib import contextmanager
    from itertools import count
    from indexer import storage
    from tagrank._cli import main

    replacing, files = storage.replacing, count(1)

    @contextmanager
    def slowly(path):
        with replacing(path) as file:
            yield file
            if path.suffix in (".jpg", ".xmp") and next(files) == 2:
                freeze()

    storage.replacing = slowly
    library.close()
    main({!r})
"""


def midway(settings, *words):
    return frozen(settings, FROZEN_AMID_FILES.format(list(map(str, words))))


def tagrank(settings, *words):
    return CliRunner().invoke(
        main, map(str, words), env=environment(settings), catch_exceptions=False
    )


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def uploads(library):
    for scene in ("dog", "cat", "street"):
        upload(library, None, scene, tags=["Lisbon"])
    return [f"uploads/{name}" for name in files(library.settings.library / "uploads")]


def test_a_killed_backup_gives_way_to_its_retry_but_a_running_one_does_not(
    settings, uploads, tmp_path
):
    folder = tmp_path / "backup"
    with midway(settings, "backup", folder):
        begun = files(folder)
        assert "Another backup" in tagrank(settings, "backup", folder).stderr
        assert files(folder) == begun
    assert tagrank(settings, "backup", folder).exit_code == 0
    assert files(folder) == ["catalog.sqlite3", *uploads]


def test_a_terminated_backup_leaves_nothing(settings, uploads, tmp_path):
    with midway(settings, "backup", tmp_path / "backup") as process:
        process.terminate()
        process.send_signal(signal.SIGCONT)
        assert process.wait() == 128 + signal.SIGTERM
    assert list((tmp_path / "backup").iterdir()) == []


@pytest.mark.parametrize(
    "names",
    [["uploads/mine.jpg"], ["catalog.sqlite3.partial", "uploads/mine.jpg", "notes.txt"]],
)
def test_a_folder_that_only_resembles_an_unfinished_backup_is_kept(settings, tmp_path, names):
    for name in names:
        save(tmp_path / "folder" / name)
    assert tagrank(settings, "backup", tmp_path / "folder").exit_code == 2
    assert files(tmp_path / "folder") == sorted(names)


def test_the_next_command_takes_back_a_killed_restore(library, uploads, tmp_path):
    backups.back_up(library, backup := tmp_path / "backup")
    new = replace(library.settings, library=tmp_path / "new")
    with midway(new, "restore", backup):
        assert "Another restore" in tagrank(new, "restore", backup).stderr
        assert len(files(new.library / "uploads")) == 2
    assert tagrank(new, "status").exit_code == 0
    assert files(new.library) == ["catalog.sqlite3"]
    with Library(new) as restored:
        assert backups.restore(restored, backup) == (3, [])
        assert len(found(restored, "Lisbon")) == 3
    assert [name for name in files(new.library) if "index" not in name] == [
        "catalog.sqlite3",
        *uploads,
    ]


def test_a_killed_move_to_postgresql_keeps_the_uploads(library, uploads, database_url, tmp_path):
    backups.back_up(library, tmp_path / "backup")
    moved = replace(library.settings, database_url=database_url)
    with midway(moved, "restore", tmp_path / "backup"):
        pass
    assert tagrank(moved, "status").exit_code == 0
    assert [name for name in files(moved.library) if name.startswith("uploads")] == uploads


def test_an_export_removes_what_a_killed_one_left_and_nothing_else(library, tmp_path):
    folder = tmp_path / "photos"
    photos = [save(folder / f"{name}.jpg") for name in "ab"]
    add(library, *photos)
    Editor(library, None).tag([1, 2], add=["Lisbon"])
    (folder / ".download.partial").touch()
    with midway(library.settings, "export", "--format", "xmp"):
        assert tagrank(library.settings, "export", "--format", "xmp").exit_code == 0
        assert len(list(folder.glob(".*"))) == 2
    assert tagrank(library.settings, "export", "--format", "xmp").exit_code == 0
    assert files(folder) == [".download.partial", "a.jpg", "a.jpg.xmp", "b.jpg", "b.jpg.xmp"]


def test_a_scratch_folder_outlasts_its_killed_process_only_until_the_next(
    settings, tmp_path, monkeypatch
):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", None)
    program = "from indexer.storage import scratch_folder\nwith scratch_folder(): freeze()"
    with frozen(settings, program):
        [claim] = temporary.glob("*/claim")
        os.utime(claim, (0, 0))
        with scratch_folder():
            assert len(list(temporary.iterdir())) == 2
    with scratch_folder() as own:
        assert list(temporary.iterdir()) == [own]


def test_threads_leave_each_others_scratch_folders_alone(tmp_path, monkeypatch):
    def use(_):
        with scratch_folder() as folder:
            return (folder / "photo").write_text("x")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(use, range(600))) == 600


def test_serve_removes_the_halves_of_uploads_that_nobody_is_writing(library):
    folder = library.settings.library / "uploads/ab"
    with replacing(folder / "new.jpg") as living:
        (dead := folder / ".0123456789abcdef.partial").touch()
        for path in (dead, living.name):
            os.utime(path, (0, 0))
        clear_partial_files(library)
        assert not dead.exists()
    dead.touch()
    os.utime(dead, (0, 0))
    with serving(library):
        eventually(lambda: files(folder) == ["new.jpg"])
