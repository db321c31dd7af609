from indexer.accounts import Accounts
from indexer.intake.adding import Intake, find
from indexer.pipeline.waiting import finish_work
from tests.scenes import add, found, save, upload

PASSWORD = "long enough to pass"


def test_the_first_user_gets_the_photos_that_had_no_owner(either_library, tmp_path):
    library = either_library
    add(library, path := save(tmp_path / "a.jpg", tags=["Lisbon"]))
    upload(library, None, "dog", tags=["Rex"])
    upload(library, "bob", "cat", tags=["Rex"])
    Accounts(library).add("ann", PASSWORD)
    finish_work(library)
    assert found(library, "Lisbon OR Rex", "ann") == ["a.jpg", "dog0.jpg"]
    assert add(library, path).unchanged == 1


def test_an_import_that_is_under_way_goes_to_the_first_user_too(library, tmp_path):
    intake = Intake(library)
    changed = intake.select_changed(find(library, [save(tmp_path / "a.jpg")]))
    Accounts(library).add("ann", PASSWORD)
    intake.register(changed)
    finish_work(library)
    assert found(library, viewer="ann") == ["a.jpg"]


def test_the_last_users_photos_do_not_pass_to_the_next(library):
    accounts = Accounts(library)
    accounts.add("ann", PASSWORD)
    upload(library, "ann", "dog")
    accounts.remove("ann")
    accounts.add("bob", PASSWORD)
    finish_work(library)
    assert (found(library, viewer="bob"), found(library, viewer="ann")) == ([], ["dog0.jpg"])
