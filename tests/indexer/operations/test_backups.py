from dataclasses import replace

import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.errors import Refused
from indexer.library import Library
from indexer.operations.backups import back_up, restore
from indexer.operations.health import compare_index
from indexer.pipeline.waiting import finish_work
from tests.scenes import add, draw, found, save, typed, upload


def test_a_backup_restores_into_either_database(either_library, settings, tmp_path):
    with Library(replace(settings, library=tmp_path / "old")) as old:
        add(old, save(tmp_path / "a.jpg", tags=["Lisbon"]))
        id = upload(old, "ann", "dog", tags=["Rex"])
        Editor(old, "ann").tag([id], remove=["wolf"])
        assert back_up(old, tmp_path / "backup") == (2, [])

    new = either_library
    assert restore(new, tmp_path / "backup") == (2, [])
    finish_work(new)
    assert found(new, "Lisbon OR Rex") == ["a.jpg", "dog0.jpg"]
    photo = Browser(new, "ann").photo(id)
    assert (photo.state, photo.removed) == ("tagged", ["wolf"])
    assert photo.photo.path.is_relative_to(new.settings.library)
    assert photo.photo.path.read_bytes() == draw("dog")
    assert upload(new, "ann", "cat") > id
    assert compare_index(new) == set()

    back_up(new, tmp_path / "again")
    with Library(replace(settings, library=tmp_path / "third")) as third:
        assert restore(third, tmp_path / "again") == (3, [])
        assert typed(third, id) == ["Rex"]


def test_nothing_is_overwritten(library, tmp_path):
    upload(library, None, "dog")
    back_up(library, tmp_path / "backup")
    with pytest.raises(Refused, match="exists already"):
        back_up(library, tmp_path / "backup")
    with pytest.raises(Refused, match="without photos"):
        restore(library, tmp_path / "backup")
    with pytest.raises(Refused, match="no backup"):
        restore(library, tmp_path)


def test_an_upload_that_is_missing_is_reported(library, tmp_path):
    paths = [Browser(library, None).photo(upload(library, None, s)).photo.path for s in "ab"]
    Editor(library, None).trash([2])
    for path in paths:
        path.unlink()
    assert back_up(library, tmp_path / "backup").missing_uploads == [str(paths[0])]
