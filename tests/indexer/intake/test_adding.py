import json
import os
import shutil

import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.monitoring import Monitor
from indexer.catalog import batches
from indexer.operations.exporting import export
from tests.scenes import add, found, id_of, label, save, sidecar, typed


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "photos"


def rows(library):
    return [photo.row() for photo in export(library)]


def test_adding_again_changes_nothing(either_library, folder):
    save(folder / "a.jpg", tags=["Oma"])
    save(folder / "b.jpg")
    (folder / "clip.mp4").write_bytes(b"video")
    first, before = add(either_library, folder), rows(either_library)
    second = add(either_library, folder)
    assert (first.added, first.skipped, second.added, second.unchanged) == (2, 1, 0, 2)
    assert rows(either_library) == before


def test_a_bad_file_is_named_and_the_rest_go_on(library, folder, caplog):
    save(folder / "good.jpg")
    (folder / "bad.jpg").write_text("no photo")
    assert [each.path.name for each in add(library, folder).failed] == ["bad.jpg"]
    assert "bad.jpg" in caplog.text
    assert found(library) == ["good.jpg"]
    [failure] = Monitor(library, None).status().failures
    assert failure.file == str(folder / "bad.jpg")

    save(folder / "bad.jpg")
    assert add(library, folder).added == 1
    assert Monitor(library, None).status().failed == 0


def test_a_file_whose_name_is_no_text_gets_in(either_library, folder):
    path = save(folder / os.fsdecode(b"caf\xe9.jpg"), "cafe", tags=["Paris"])
    add(either_library, folder)
    assert [row["path"] for row in rows(either_library)] == [str(path)]


def test_the_same_bytes_twice_are_one_photo_with_the_tags_of_both(either_library, folder):
    save(folder / "a.jpg", "beach", tags=["Lisbon"])
    save(folder / "copies/b.jpg", "beach", tags=["2019"])
    add(either_library, folder)
    [row] = rows(either_library)
    assert typed(either_library, row["id"]) == ["2019", "Lisbon"]


def test_a_moved_file_keeps_its_tags_and_corrections(either_library, folder):
    old = save(folder / "a.jpg", tags=["Lisbon", "wrong"])
    add(either_library, folder)
    id = id_of(either_library, "a.jpg")
    Editor(either_library, None).tag([id], add=["Oma"], remove=["wrong"])
    old.rename(folder / "b.jpg")
    sidecar(old).unlink()
    add(either_library, folder)
    assert [row["path"] for row in rows(either_library)] == [str(folder / "b.jpg")]
    assert typed(either_library, id) == ["Lisbon", "Oma"]


def test_two_files_that_swap_names_keep_their_own_corrections(library, folder):
    a, b = save(folder / "a.jpg"), save(folder / "b.jpg")
    add(library, folder)
    first, second = id_of(library, "a.jpg"), id_of(library, "b.jpg")
    Editor(library, None).tag([first], add=["First"])
    Editor(library, None).tag([second], add=["Second"])
    a.rename(folder / "c.jpg")
    b.rename(a)
    (folder / "c.jpg").rename(b)
    add(library, folder)
    assert typed(library, id_of(library, "b.jpg")) == ["First"]
    assert typed(library, id_of(library, "a.jpg")) == ["Second"]


def test_renumbered_files_keep_their_own_corrections(library, folder):
    paths = [save(folder / f"{number}.jpg") for number in range(3)]
    add(library, folder)
    for number in range(3):
        Editor(library, None).tag([id_of(library, f"{number}.jpg")], add=[f"was {number}"])
    for number in reversed(range(3)):
        paths[number].rename(folder / f"{number + 1}.jpg")
    add(library, folder)
    for number in range(3):
        assert typed(library, id_of(library, f"{number + 1}.jpg")) == [f"was {number}"]
    assert len(rows(library)) == 3


@pytest.mark.parametrize("dated", [True, False])
def test_a_deleted_photos_tags_do_not_pass_to_the_one_that_takes_its_name(library, folder, dated):
    first, second = (
        save(folder / f"{n}.jpg", taken=dated and f"2020-05-01 08:00:0{n}") for n in (1, 2)
    )
    add(library, folder)
    deleted, kept = id_of(library, "1.jpg"), id_of(library, "2.jpg")
    Editor(library, None).tag([deleted], add=["Oma"])
    second.replace(first)
    add(library, folder)
    assert id_of(library, "1.jpg") == kept
    assert (typed(library, kept), typed(library, deleted)) == ([], ["Oma"])
    assert [row["path"] for row in rows(library)].count(str(first)) == 1


@pytest.mark.parametrize("together", [True, False])
def test_two_copies_that_get_the_same_edit_are_one_photo_again(library, folder, together):
    for name in "ab":
        save(folder / f"{name}.jpg", "beach", 0, taken="2020-05-01 08:00:00")
    add(library, folder)
    Editor(library, None).tag([rows(library)[0]["id"]], add=["Oma"])
    for name in "ab":
        save(folder / f"{name}.jpg", "beach", 1, taken="2020-05-01 08:00:00")
        if name == "b" or not together:
            add(library, folder)
    [row] = rows(library)
    assert typed(library, row["id"]) == ["Oma"]


def test_a_keyword_removed_from_a_sidecar_goes_but_typed_tags_stay(either_library, folder):
    path = save(folder / "a.jpg", tags=["Lisbon", "Porto"])
    add(either_library, folder)
    id = id_of(either_library, "a.jpg")
    Editor(either_library, None).tag([id], add=["Oma"])
    label(path, ["Porto"])
    assert add(either_library, folder).updated == 1
    assert typed(either_library, id) == ["Oma", "Porto"]


def test_a_sidecar_that_became_unreadable_takes_no_keyword_away(library, folder):
    path = save(folder / "a.jpg", tags=["Lisbon"])
    add(library, folder)
    sidecar(path).write_text("<x:xmpmeta")
    add(library, folder)
    assert typed(library, id_of(library, "a.jpg")) == ["Lisbon"]


def test_an_edited_file_stays_the_same_photo(library, folder):
    save(folder / "a.jpg", take=0)
    add(library, folder)
    id = id_of(library, "a.jpg")
    Editor(library, None).tag([id], add=["Oma"])
    thumbnail = Browser(library, None).image(id, "thumbnail")
    save(folder / "a.jpg", take=1)
    add(library, folder)
    assert [row["id"] for row in rows(library)] == [id]
    assert typed(library, id) == ["Oma"]
    assert Browser(library, None).image(id, "thumbnail") != thumbnail


def test_an_unplugged_drive_deletes_nothing(library, folder):
    save(folder / "a.jpg", tags=["Lisbon"])
    add(library, folder)
    shutil.rmtree(folder)
    assert add(library, folder).failed
    folder.mkdir()
    add(library, folder)
    assert found(library, "Lisbon") == ["a.jpg"]
    assert Browser(library, None).image(id_of(library, "a.jpg"), "preview")


def test_a_parent_finds_its_children(library, folder):
    save(folder / "a.jpg", tags=["Places|Portugal|Lisbon"])
    add(library, folder)
    assert found(library, "portugal") == ["a.jpg"]


def test_the_library_may_lie_in_the_folder_that_it_indexes(library, tmp_path):
    save(tmp_path / "a.jpg")
    add(library, tmp_path)
    assert add(library, tmp_path).added == 0


def test_batches_are_days_or_else_folders_and_huge_ones_are_split(library, folder, monkeypatch):
    monkeypatch.setattr(batches, "MAX_BATCH", 2)
    save(folder / "x/a.jpg", taken="2020-05-01 08:00:00")
    save(folder / "y/b.jpg", taken="2020-05-01 22:00:00")
    save(folder / "y/c.jpg", taken="2020-05-02 08:00:00")
    for name in "def":
        save(folder / f"y/{name}.jpg")
    add(library, folder)
    sizes = sorted((batch.title, batch.size) for batch in Browser(library, None).batches())
    assert sizes == [("2020-05-01", 2), ("2020-05-02", 1), ("y", 1), ("y", 2)]


def test_a_reference_collection_teaches_but_is_never_shown(library, folder, tmp_path):
    lines = [
        {"path": str(save(tmp_path / f"ref/{scene}{take}.jpg", scene, take)), "tags": [scene]}
        | {"owner": f"owner {take}"}
        for scene in ("zorb", "quux", "blat")
        for take in range(8)
    ]
    (manifest := tmp_path / "ref.jsonl").write_text("\n".join(map(json.dumps, lines)))
    add(library, manifest, reference=True)
    save(folder / "mine.jpg", "zorb", 99)
    save(folder / "other.jpg", "quux", 99)
    add(library, folder)
    assert found(library) == ["mine.jpg", "other.jpg"]
    assert found(library, "zorb") == ["mine.jpg"]
