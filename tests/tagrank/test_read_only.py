"""The commands that only read, on a library that cannot be written."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from indexer.library import Library
from indexer.operations.backups import restore
from indexer.pipeline.waiting import finish_work
from tests.conftest import environment
from tests.libraries.released import first_format
from tests.scenes import found, upload
from tests.unwritable import contents, full_disk, read_only

# One process for all three, since most of a command's time goes into its imports.
SEARCH_EXPORT_AND_BACK_UP = """
import sys
from tagrank._cli import main
for words in (["search", "--json", sys.argv[1]], ["export"], ["backup", sys.argv[2]]):
    assert not main(words, standalone_mode=False)
"""


@pytest.fixture
def python(settings, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()

    def run(start, *arguments):
        variables = environment(settings) | {"TMPDIR": str(temporary)}
        command = [*start, sys.executable, "-B", *arguments]
        result = subprocess.run(command, env=variables, capture_output=True, text=True)
        assert list(temporary.iterdir()) == []
        return result

    return run


def current(settings):
    with Library(settings) as library:
        upload(library, None, "dog", tags=["Lisbon"])
        upload(library, None, "cat")
        finish_work(library)
    return "dog0.jpg", 2


def snapshot_while_in_use(settings):
    """What was said last is only in the log."""
    with Library(replace(settings, library=settings.library.with_name("live"))) as library:
        upload(library, None, "dog", tags=["Lisbon"])
        shutil.copytree(library.settings.library, settings.library)
    return "dog0.jpg", 1


def released(settings):
    with first_format(settings):
        return "a.jpg", 4


@pytest.mark.parametrize("lay", [current, snapshot_while_in_use, released])
def test_a_read_only_library_is_searched_exported_and_backed_up(lay, settings, python, tmp_path):
    name, count = lay(settings)
    before = contents(settings.library)
    with read_only(settings.library) as start:
        result = python(start, "-c", SEARCH_EXPORT_AND_BACK_UP, "Lisbon", tmp_path / "backup")
    assert result.returncode == 0, result.stderr
    hit, *rows = map(json.loads, result.stdout.splitlines())
    assert len(rows) == count
    assert [row["name"] for row in rows if row["id"] == hit["id"]] == [name]
    assert contents(settings.library) == before
    with Library(replace(settings, library=tmp_path / "restored")) as restored:
        restore(restored, tmp_path / "backup")
        assert found(restored, "Lisbon") == [name]


def test_a_library_on_a_full_disk_is_searched(settings, python):
    current(settings)
    with full_disk() as start:
        result = python(start, "-m", "tagrank", "search", "Lisbon")
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 1), result.stderr


def test_a_new_library_on_a_full_disk_names_the_disk(python):
    with full_disk(room=20_000) as start:
        result = python(start, "-m", "tagrank", "status")
    assert result.returncode == 1
    assert "is full or failing" in result.stderr


def test_a_backup_that_runs_out_of_room_says_so_and_leaves_nothing(settings, python, tmp_path):
    snapshot_while_in_use(settings)
    with full_disk(room=40_000) as start:
        result = python(start, "-m", "tagrank", "backup", tmp_path / "backup")
    assert result.returncode == 1
    assert result.stderr.startswith(f"Error: The backup into {tmp_path / 'backup'} failed.")
    assert list((tmp_path / "backup").iterdir()) == []


@pytest.mark.parametrize("lay", [snapshot_while_in_use, released])
def test_a_change_to_a_read_only_library_is_refused_by_name(lay, settings, python):
    lay(settings)
    with read_only(settings.library) as start:
        result = python(start, "-m", "tagrank", "user", "remove", "ann")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: ") and "read-only" in result.stderr
