import json

import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.likeness import Likeness
from indexer.accounts import Accounts
from indexer.errors import Forbidden, NotFound
from indexer.pipeline.waiting import finish_work
from tests.indexer.sharing.seeing import PASSWORD, photo_named, redate, seen_by, share_batch_of
from tests.scenes import add, save

MAY = "2020-05-01 08:00:00"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "photos"


@pytest.fixture
def listing(tmp_path):
    def write(name, **said):
        manifest = tmp_path / "list.jsonl"
        manifest.write_text(json.dumps({"path": f"photos/{name}", **said}))
        return manifest

    return write


def test_a_photo_that_joins_a_shared_batch_is_private(library, folder):
    add(library, save(folder / "a.jpg"))
    batch = share_batch_of(library, "a.jpg")
    add(library, save(folder / "b.jpg"))
    assert photo_named(library, "b.jpg").batch == batch
    assert seen_by(library, "bob") == ["a.jpg"]
    mine, his = (Browser(library, viewer).batch(batch) for viewer in ("me", "bob"))
    assert (mine.size, mine.shared_size, mine.shared, his.size) == (2, 1, True, 1)
    assert Likeness(library, "bob").near([photo_named(library, "a.jpg").id], 5) == {}


def test_one_photo_can_be_shared_or_withheld_by_its_owner_alone(library, folder):
    add(library, *(save(folder / f"{name}.jpg") for name in "abc"))
    a, b, c = (photo_named(library, f"{name}.jpg").id for name in "abc")
    Editor(library, "me").share_photos([a], True)
    assert seen_by(library, "bob") == ["a.jpg"]
    for id, error in [(a, Forbidden), (b, NotFound)]:
        with pytest.raises(error):
            Editor(library, "bob").share_photos([id], True)
    share_batch_of(library, "a.jpg")
    Editor(library, "me").share_photos([a, c], False)
    assert seen_by(library, "bob") == ["b.jpg"]


@pytest.mark.parametrize("others", [[], ["b.jpg"]], ids=["alone", "with another"])
def test_taking_a_batch_back_reaches_a_photo_that_left_it(library, folder, others):
    names = ["a.jpg", *others]
    add(library, *(save(folder / name, taken=MAY) for name in names))
    batch = share_batch_of(library, "a.jpg")
    redate(folder / "a.jpg", "2021-07-02T09:00:00")
    add(library, folder)
    assert photo_named(library, "a.jpg").batch != batch
    assert seen_by(library, "bob") == names
    Editor(library, "me").share(batch, False)
    assert seen_by(library, "bob") == []


def test_sharing_a_batch_leaves_out_its_trash_and_taking_it_back_does_not(library, folder):
    add(library, *(save(folder / f"{name}.jpg") for name in "abc"))
    a, b = (photo_named(library, f"{name}.jpg").id for name in "ab")
    editor = Editor(library, "me")
    editor.trash([a])
    share_batch_of(library, "c.jpg")
    editor.restore([a])
    assert seen_by(library, "bob") == ["b.jpg", "c.jpg"]
    editor.trash([b])
    share_batch_of(library, "c.jpg", False)
    editor.restore([b])
    assert seen_by(library, "bob") == []


def test_a_removed_users_photos_are_no_longer_shared(library, folder):
    accounts = Accounts(library)
    for name in ("bob", "ann"):
        accounts.add(name, PASSWORD)
    add(library, save(folder / "a.jpg"), owner="ann")
    share_batch_of(library, "a.jpg")
    accounts.remove("ann")
    assert seen_by(library, "bob") == []
    accounts.add("ann", PASSWORD)
    finish_work(library)
    assert seen_by(library, "bob") == []


def test_the_operator_can_end_the_sharing_of_an_owner_without_an_account(library, folder, listing):
    save(folder / "a.jpg")
    add(library, listing("a.jpg", owner="Ann", shared=True))
    assert seen_by(library, "bob") == ["a.jpg"]
    assert Accounts(library).unshare("ann") == 1
    assert seen_by(library, "bob") == []


def test_a_manifest_that_repeats_itself_does_not_share_again(library, folder, listing):
    path = save(folder / "a.jpg")
    add(library, listing("a.jpg", shared=True))
    share_batch_of(library, "a.jpg", False)
    add(library, listing("a.jpg", shared=True, tags=["Oma"]))
    assert seen_by(library, "bob") == []
    path.rename(folder / "b.jpg")
    add(library, listing("b.jpg", shared=True, tags=["Oma"]))
    assert seen_by(library, "bob") == []


@pytest.mark.parametrize("folder_first", [True, False])
def test_a_manifest_does_not_share_what_takes_a_files_name(library, folder, listing, folder_first):
    path = save(folder / "a.jpg", "cat")
    add(library, manifest := listing("a.jpg", shared=True))
    save(path, "passport")
    if folder_first:
        add(library, folder)
    add(library, manifest)
    assert seen_by(library, "bob") == ["replaced-1-a.jpg"]
    for shared in (False, True):
        add(library, listing("a.jpg", shared=shared))
    assert "a.jpg" in seen_by(library, "bob")


def test_a_batch_tells_others_nothing_of_its_folder(library, tmp_path):
    add(library, save(tmp_path / "Divorce" / "a.jpg").parent, owner="ann")
    Editor(library, "ann").share(batch := photo_named(library, "a.jpg").batch, True)
    assert Browser(library, "ann").batch(batch).title == "Divorce"
    assert [each.title for each in Browser(library, "bob").batches(10)] == ["Undated photos"]
