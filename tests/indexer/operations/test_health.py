from indexer.operations.health import compare_index, missing_files
from indexer.operations.services import check_services
from indexer.pipeline.waiting import finish_work
from indexer.search.interface import Removal
from tests.scenes import add, found, save, upload


def test_an_index_that_lost_a_photo_is_noticed_and_mended(either_library):
    library = either_library
    lost, _ = upload(library, None, "dog"), upload(library, None, "cat")
    finish_work(library)
    assert compare_index(library) == set()
    library.engine.write([Removal(lost, dict(library.engine.versions())[lost] + 1)])
    assert compare_index(library) == {lost}
    library.index.rebuild()
    assert compare_index(library) == set()
    assert found(library) == ["cat0.jpg", "dog0.jpg"]


def test_work_that_is_still_owed_is_no_fault(library):
    upload(library, None, "dog")
    assert compare_index(library) == set()
    assert not any(check_services(library).values())


def test_a_missing_file_is_named(library, tmp_path):
    add(library, path := save(tmp_path / "a.jpg"))
    path.unlink()
    assert missing_files(library) == [str(path)]
