"""One rule for names, and no photo out of its owner's sight."""

import json
import os

import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.reviewing import Reviewer
from indexer.accounts import Accounts
from indexer.errors import NotFound, Refused
from indexer.intake.watching import Watcher
from indexer.operations.exporting import export
from indexer.operations.health import compare_index
from indexer.pipeline.waiting import finish_work
from tests.indexer.sharing.seeing import PASSWORD, seen_by
from tests.scenes import add, found, id_of, save, typed, upload


def owners(library):
    return sorted(each.row()["owner"] for each in export(library))


def test_the_first_user_gets_the_unowned_photos_beside_her_own(library, tmp_path):
    add(library, a := save(tmp_path / "a.jpg", tags=["Lisbon"]))
    add(library, save(tmp_path / "b.jpg", tags=["lisbon", "Oma"]), owner="ana")
    Accounts(library).add("Ana", PASSWORD)
    assert found(library, "Lisbon", "Ana") == ["a.jpg", "b.jpg"]
    finish_work(library)
    frequent = Reviewer(library, "Ana").vocabulary().frequent
    assert [(each.name, each.count) for each in frequent] == [("lisbon", 2), ("Oma", 1)]
    assert (add(library, a).unchanged, compare_index(library)) == (1, set())


def test_a_photo_that_both_owners_have_keeps_all_that_either_said(library, tmp_path):
    path = save(tmp_path / "a.jpg", "dog", tags=["Lisbon"])
    add(library, path)
    add(library, path, owner="ana")
    upload(library, None, "dog")
    Editor(library, "me").tag([1], add=["Rex", "Puppy"], remove=["Cat"])
    Editor(library, "me").share_photos([1], True)
    Editor(library, "ana").tag([2], add=["Oma"], remove=["Puppy"])
    Editor(library, "ana").trash([2])
    Accounts(library).add("ana", PASSWORD)
    finish_work(library)
    path.unlink()
    ana, id = Browser(library, "ana"), id_of(library, "a.jpg")
    assert typed(library, id) == ["Lisbon", "Oma", "Rex"]
    assert ana.photo(id).removed == ["Cat", "Puppy"]
    assert ana.original(id).path.is_file()
    assert (seen_by(library, "bob"), ana.trash(), compare_index(library)) == (["a.jpg"], [], set())


def test_an_owner_in_another_case_is_the_account(library, tmp_path, caplog):
    path = save(tmp_path / "a.jpg")
    Accounts(library).add("dora", PASSWORD)
    add(library, path, owner="Dora")
    assert found(library, viewer="dora") == ["a.jpg"]
    assert add(library, path, owner="DORA").unchanged == 1
    assert len(list(export(library, "doRA"))) == 1
    assert "no account" not in caplog.text


def test_a_manifests_spellings_of_a_name_are_one_owner(library, tmp_path):
    a, b = (str(save(tmp_path / f"{name}.jpg")) for name in "ab")
    rows = [(a, "ZOË", "Oma"), (b, "zoe\u0308", "Opa"), (a, " zoë", "Lisbon"), (b, "Zoe", "Porto")]
    lines = [json.dumps({"path": path, "owner": owner, "tags": [tag]}) for path, owner, tag in rows]
    (manifest := tmp_path / "list.jsonl").write_text("\n".join(lines))
    add(library, manifest)
    assert owners(library) == ["ZOË", "ZOË", "Zoe"]
    assert found(library, "Oma Lisbon", "ZOË") == ["a.jpg"]
    assert add(library, manifest).unchanged == 3


def test_a_later_account_gets_the_photos_under_its_name(library, tmp_path):
    accounts = Accounts(library)
    accounts.add("ann", PASSWORD)
    add(library, save(tmp_path / "a.jpg"), owner="BEN")
    with pytest.raises(Refused, match="owns photos"):
        accounts.add("Ben", PASSWORD, may_own_photos=False)
    accounts.add("Ben", PASSWORD)
    assert (found(library, viewer="Ben"), owners(library)) == (["a.jpg"], ["Ben"])


def test_every_account_command_knows_a_name_in_any_case(library):
    accounts = Accounts(library)
    for name in ("ann", "Ben"):
        accounts.add(name, PASSWORD)
    accounts.set_password("ben", "another password")
    assert accounts.authenticate("BEN", "another password", "127.0.0.1").name == "Ben"
    token = accounts.issue("bEN", "api")
    assert accounts.holder(token.secret, "api").name == "Ben"
    assert [each.id for each in accounts.tokens("ben")] == [token.id]
    accounts.revoke("ben", token.id)
    accounts.remove("BEN")
    assert [user.name for user in accounts.users()] == ["ann"]


def test_an_owner_without_an_account_is_named_and_can_be_adopted(library, tmp_path, caplog):
    accounts = Accounts(library)
    for name in ("dora", "ann"):
        accounts.add(name, PASSWORD)
    add(library, save(tmp_path / "a.jpg"), owner="Doar")
    assert "no account for Doar" in caplog.text
    assert accounts.owners_without_account() == {"Doar": 1}
    assert accounts.adopt("Dora", "doar") == 1
    assert (found(library, viewer="dora"), accounts.owners_without_account()) == (["a.jpg"], {})
    with pytest.raises(Refused, match="has an account"):
        accounts.adopt("ann", "dora")
    with pytest.raises(NotFound, match="no photo"):
        accounts.adopt("ann", "nobody")


def test_the_watcher_warns_once_when_its_owner_is_removed(library, tmp_path, caplog):
    os.utime(path := save(tmp_path / "photos/a.jpg"), (1e9, 1e9))
    accounts, watcher = Accounts(library), Watcher(library, [path.parent])
    watcher.look()
    for name in ("ana", "ben"):
        accounts.add(name, PASSWORD, admin=True)
    watcher.look()
    assert "no account" not in caplog.text
    accounts.remove("ana")
    for _ in range(2):
        watcher.look()
    assert caplog.text.count("go to ana, who has no account") == 1

    Watcher(library, [path.parent], "BEN").look()
    finish_work(library)
    assert (found(library, viewer="ben"), caplog.text.count("no account")) == (["a.jpg"], 1)
