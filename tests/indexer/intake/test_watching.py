import os

from indexer.access.monitoring import Monitor
from indexer.intake.watching import Watcher
from indexer.pipeline.waiting import finish_work
from tests.scenes import draw, found, label, save


def look(watcher, library):
    watcher.look()
    finish_work(library)
    return found(library)


def test_old_files_are_added_at_the_first_look(library, tmp_path):
    os.utime(save(tmp_path / "photos/a.jpg"), (1e9, 1e9))
    assert look(Watcher(library, [tmp_path / "photos"]), library) == ["a.jpg"]


def test_a_file_is_left_alone_while_it_is_being_copied(library, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    watcher, whole = Watcher(library, [folder]), draw("beach")
    for length in (0, 100, 1000, len(whole)):
        (folder / "a.jpg").write_bytes(whole[:length])
        assert look(watcher, library) == []
    assert look(watcher, library) == ["a.jpg"]
    assert Monitor(library, None).status().failed == 0


def test_a_new_sidecar_is_noticed(library, tmp_path):
    os.utime(path := save(tmp_path / "photos/a.jpg"), (1e9, 1e9))
    watcher = Watcher(library, [path.parent])
    look(watcher, library)
    label(path, ["Lisbon"])
    look(watcher, library)
    look(watcher, library)
    assert found(library, "Lisbon") == ["a.jpg"]
