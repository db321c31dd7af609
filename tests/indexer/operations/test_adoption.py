from indexer.operations.adoption import adopt_unowned
from indexer.pipeline.waiting import finish_work
from tests.scenes import add, found, save, upload


def test_the_first_user_gets_the_photos_that_had_no_owner(either_library, tmp_path):
    library = either_library
    add(library, path := save(tmp_path / "a.jpg", tags=["Lisbon"]))
    upload(library, None, "dog", tags=["Rex"])
    upload(library, "bob", "cat", tags=["Rex"])
    adopt_unowned(library, "ann")
    finish_work(library)
    assert found(library, "Lisbon OR Rex", "ann") == ["a.jpg", "dog0.jpg"]
    assert add(library, path).unchanged == 1
