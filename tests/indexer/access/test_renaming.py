"""What was said of a tag holds when it is renamed or merged."""

import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.pipeline.waiting import finish_work
from tests.scenes import add, found, id_of, save, typed, upload


def said(library, id):
    return typed(library, id), sorted(Browser(library, None).photo(id).removed)


@pytest.mark.parametrize("new", ["Rexford", "Bear", "Bella"], ids=["new", "built in", "merged"])
def test_a_rejection_passes_to_the_new_name(library, new):
    editor = Editor(library, None)
    *_, twin = [upload(library, None, "dog", take) for take in range(4)]
    editor.tag(range(1, twin), add=["Rexy"])
    upload(library, None, "beach", tags=["Bella"])
    for scene in ("forest", "street", "cat"):
        upload(library, None, scene)
    finish_work(library)
    assert "dog3.jpg" in found(library, "Rexy", possible=True)
    editor.tag([twin], remove=["Rexy"])
    edit = editor.rename("Rexy", new)
    assert edit.photos == editor.progress(edit.id).photos == 3
    finish_work(library)
    assert "dog0.jpg" in found(library, new)
    assert "dog3.jpg" not in found(library, f"{new} OR Rexy", possible=True)
    assert said(library, twin) == ([], [new, "Rexy"])
    editor.undo(edit.id)
    assert said(library, twin) == ([], ["Rexy"])


@pytest.mark.parametrize(
    ("has", "rejected", "after"),
    [("Bela", "Bella", ([], ["Bella"])), ("Bella", "Bela", (["Bella"], ["Bela"]))],
)
@pytest.mark.parametrize("trashed", [False, True])
def test_in_a_merge_the_verdict_on_the_new_name_stands(library, has, rejected, after, trashed):
    editor, id = Editor(library, None), upload(library, None, "dog", tags=[has])
    upload(library, None, "cat", tags=["Bela"])
    editor.tag([id], remove=[rejected])
    editor.trash([id] if trashed else [])
    edit = editor.rename("Bela", "Bella")
    editor.restore([id])
    assert said(library, id) == after
    editor.undo(edit.id)
    assert said(library, id) == ([has], [rejected])


def test_a_rejected_keyword_does_not_return_from_its_file(library, tmp_path):
    editor = Editor(library, None)
    add(library, *(save(tmp_path / f"{name}.jpg", tags=["Pets|Rexy"]) for name in "ab"))
    editor.tag([id := id_of(library, "a.jpg")], remove=["Rexy"])
    editor.rename("Rexy", "Bear")
    assert said(library, id) == ([], ["Bear", "Rexy"])


def test_two_names_can_be_swapped(library):
    editor, id = Editor(library, None), upload(library, None, "dog", tags=["Max"])
    upload(library, None, "other dog", tags=["Rex"])
    editor.tag([id], remove=["Rex"])
    for old, new in [("Rex", "Spare"), ("Max", "Rex"), ("Spare", "Max")]:
        editor.rename(old, new)
    assert said(library, id) == (["Rex"], ["Max", "Spare"])
