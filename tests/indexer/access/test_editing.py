import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import MAX_PHOTOS, Editor
from indexer.errors import Forbidden, NotFound, Refused
from indexer.pipeline.waiting import finish_work
from tests.scenes import add, found, id_of, label, save, typed, upload


def test_a_removed_tag_never_comes_back(either_library, tmp_path):
    library, folder = either_library, tmp_path / "photos"
    path = save(folder / "a.jpg", "dog", tags=["Rex"])
    add(library, folder)
    id = id_of(library, "a.jpg")
    Editor(library, None).tag([id], remove=["rex"])
    label(path, ["REX", "Garden"])
    for take in range(1, 5):
        save(folder / f"{take}.jpg", "dog", take, ["Rex"])
    add(library, folder)
    assert "a.jpg" not in found(library, "Rex", possible=True)
    assert Browser(library, None).photo(id).removed == ["rex"]


def test_undo_returns_to_what_the_file_said(either_library, tmp_path):
    add(either_library, save(tmp_path / "a.jpg", tags=["Lisbon"]))
    editor, id = Editor(either_library, None), id_of(either_library, "a.jpg")
    edit = editor.tag([id], add=["Porto"], remove=["Lisbon"])
    assert typed(either_library, id) == ["Porto"]
    editor.undo(edit.id)
    assert typed(either_library, id) == ["Lisbon"]
    with pytest.raises(NotFound):
        editor.undo(edit.id)


def test_undo_leaves_a_later_edit_standing(library):
    editor, id = Editor(library, None), upload(library, None, "dog")
    first = editor.tag([id], add=["Rex", "Garden"])
    editor.tag([id], remove=["Rex"])
    editor.undo(first.id)
    assert typed(library, id) == []
    assert Browser(library, None).photo(id).removed == ["Rex"]


def test_renaming_merges_keeps_parents_and_can_be_undone(either_library, tmp_path):
    library = either_library
    save(tmp_path / "photos/a.jpg", tags=["Places|Lisboa"])
    save(tmp_path / "photos/b.jpg", tags=["Lisbon"])
    add(library, tmp_path / "photos")
    edit = Editor(library, None).rename("lisboa", "Lisbon")
    finish_work(library)
    assert found(library, "Lisbon") == ["a.jpg", "b.jpg"]
    assert typed(library, id_of(library, "a.jpg")) == ["Lisbon", "Places"]
    Editor(library, None).undo(edit.id)
    assert typed(library, id_of(library, "a.jpg")) == ["Lisboa", "Places"]


def test_renaming_respells_and_touches_no_other_owner(library):
    ann, bob = (upload(library, owner, "dog", tags=["rex"]) for owner in ("ann", "bob"))
    Editor(library, "ann").rename("rex", "Rex")
    assert (typed(library, ann), typed(library, bob)) == (["Rex"], ["rex"])


def test_only_the_owner_changes_a_photo(library):
    id = upload(library, "ann", "dog")
    batch, edit = (
        Browser(library, "ann").photo(id).photo.batch,
        Editor(library, "ann").tag([id], add=["Rex"]),
    )
    bob = Editor(library, "bob")
    attempts = [
        lambda: bob.tag([id], add=["x"]),
        lambda: bob.trash([id]),
        lambda: bob.share(batch, True),
    ]
    for shared, error in [(False, NotFound), (True, Forbidden)]:
        Editor(library, "ann").share(batch, shared)
        for attempt in attempts:
            with pytest.raises(error):
                attempt()
    with pytest.raises(NotFound):
        bob.undo(edit.id)


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"add": [" "]},
        {"add": ["dog"], "remove": ["Dogs"]},
        {"add": ["x" * 201]},
        {"add": ["a\0b"]},
        {"add": [f"tag {number}" for number in range(200)]},
    ],
)
def test_a_bad_edit_is_refused_whole(library, change):
    id = upload(library, None, "dog", tags=["Rex"])
    with pytest.raises(Refused):
        Editor(library, None).tag([id], **change)
    assert typed(library, id) == ["Rex"]


def test_too_many_photos_are_refused(library):
    with pytest.raises(Refused, match="1,000"):
        Editor(library, None).tag(range(MAX_PHOTOS + 1), add=["x"])


def test_the_trash_gives_a_photo_back_with_its_tags(either_library):
    editor, id = Editor(either_library, None), upload(either_library, None, "dog", tags=["Rex"])
    finish_work(either_library)
    editor.trash([id])
    assert found(either_library) == []
    assert [photo.id for photo in Browser(either_library, None).trash()] == [id]
    editor.restore([id])
    assert found(either_library, "Rex") == ["dog0.jpg"]


def test_emptying_the_trash_erases_uploads_and_never_touches_a_folder(either_library, tmp_path):
    library, editor = either_library, Editor(either_library, None)
    add(library, path := save(tmp_path / "photos/a.jpg"))
    uploaded = Browser(library, None).original(upload(library, None, "dog"))
    editor.trash([id_of(library, "a.jpg"), uploaded.id])
    assert editor.empty_trash() == 1
    add(library, path)
    assert path.exists()
    assert not uploaded.path.exists()
    assert found(library) == []


def test_a_photo_comes_out_of_the_trash_with_its_tags_new_name(either_library):
    editor, id = Editor(either_library, None), upload(either_library, None, "dog", tags=["Rx"])
    editor.trash([id])
    editor.rename("Rx", "Rex")
    editor.restore([id])
    assert typed(either_library, id) == ["Rex"]
