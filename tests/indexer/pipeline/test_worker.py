import shutil
from dataclasses import replace

import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.monitoring import Monitor
from indexer.catalog import facts, jobs, rankings, scheduling
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.errors import Unavailable
from indexer.intake.adding import Intake, find
from indexer.library import Library
from indexer.operations.health import compare_index
from indexer.pipeline import encoding, ranking
from indexer.pipeline.waiting import finish_work
from indexer.pipeline.worker import Worker
from tagger.pipeline import Tagger
from tests.scenes import add, found, id_of, save, typed, upload
from tests.servers import free_port


def model(library):
    with library.catalog.reading() as connection:
        return facts.get(connection, "model")["file"]


def state(library, id):
    return Browser(library, None).photo(id).state


@pytest.fixture
def album(tmp_path):
    """Eight takes of each of five scenes, every one on a day of its own."""
    for month, scene in enumerate(["rex", "fido", "beach", "forest", "street"], 1):
        for take in range(8):
            taken = f"2020-{month:02}-{take + 1:02} 12:00:00"
            save(tmp_path / f"album/{scene}{take}.jpg", scene, take, taken=taken)
    return tmp_path / "album"


def test_three_examples_teach_a_name_without_training(either_library, album, monkeypatch):
    library = either_library
    add(library, album)
    monkeypatch.setattr("indexer.catalog.models._GROWTH", 100)
    before = model(library)
    Editor(library, None).tag([id_of(library, f"rex{take}.jpg") for take in range(3)], add=["Rex"])
    finish_work(library, least=Urgency.WAITED_FOR)
    assert found(library, "Rex") == [f"rex{take}.jpg" for take in range(8)]
    assert model(library) == before
    assert typed(library, id_of(library, "rex7.jpg")) == []


def test_a_correction_shows_on_other_photos_before_its_batch_is_ranked(library, album, monkeypatch):
    add(library, album)
    monkeypatch.setattr("indexer.catalog.models._GROWTH", 100)
    Editor(library, None).tag([id_of(library, f"rex{take}.jpg") for take in range(3)], add=["Rex"])
    worker, stages = Worker(library, progressive=True), []
    with library.catalog.writing() as connection:
        rankings.publish(connection, [1], Urgency.WAITED_FOR)
    while Stage.RANK not in stages:
        stages += worker.next_stages()
        assert worker.step()
    assert stages == [Stage.INDEX, Stage.TEACH, Stage.INDEX, Stage.RANK]


def test_the_model_is_trained_again_only_as_tags_accumulate(library, album):
    add(library, album)
    first = model(library)
    upload(library, None, "kitchen")
    finish_work(library)
    assert model(library) == first
    Editor(library, None).tag(range(1, 21), add=["Holiday"])
    finish_work(library)
    assert model(library) != first


def test_a_lost_model_is_trained_again(library):
    upload(library, None, "dog")
    finish_work(library)
    shutil.rmtree(library.settings.library / "models")
    with Library(library.settings) as reopened:
        id = upload(reopened, None, "cat")
        finish_work(reopened)
        assert state(reopened, id) == "tagged"


def test_an_upload_does_not_wait_for_an_import(library, album):
    upload(library, None, "dog")
    finish_work(library)
    intake = Intake(library)
    intake.register(intake.select_changed(find(library, [album])))
    id, worker = upload(library, None, "cat"), Worker(library)
    while state(library, id) != "tagged":
        assert worker.step()
    assert Monitor(library, None).status().queue["encode"] == 40


def test_changes_that_never_let_up_starve_no_stage(library):
    first = upload(library, "ann", "dog")
    finish_work(library)
    id, worker = upload(library, "bob", "cat"), Worker(library, progressive=True)
    for number in range(8):
        Editor(library, "ann").tag([first], add=[f"word {number}"])
        worker.step()
    assert state(library, id) == "tagged"


def test_a_ranking_that_a_correction_overtook_is_thrown_away(library, monkeypatch):
    id = upload(library, None, "dog", tags=["Rex"])
    finish_work(library)
    Editor(library, None).tag([id], add=["Garden"])
    rank = Tagger.rank

    def overtaken(*arguments):
        Editor(library, None).tag([id], remove=["Rex"])
        return rank(*arguments)

    monkeypatch.setattr(Tagger, "rank", overtaken)
    with library.catalog.writing() as connection:
        claim = jobs.claim(connection, Stage.RANK, Urgency.WAITED_FOR, 1)
    ranking.run(claim, library.catalog, library.models.encoder(), library.models.tagger())
    assert typed(library, id) == ["Garden"]


def test_a_photo_that_breaks_its_worker_is_set_aside_until_a_retry(library, album, monkeypatch):
    load = encoding.load_pixels
    with monkeypatch.context() as patch:
        patch.setattr(encoding, "load_pixels", lambda p, s: 1 / (p.stem != "rex3") and load(p, s))
        tally = add(library, album)
    assert (tally.added, [each.path.name for each in tally.failed]) == (39, ["rex3.jpg"])
    monitor, id = Monitor(library, None), id_of(library, "rex3.jpg")
    [failure] = monitor.status().failures
    assert "set aside" in failure.cause
    assert failure.photo == id
    assert state(library, id) == "failed"
    assert monitor.retry() == 1
    finish_work(library)
    assert (state(library, id), monitor.status().failed) == ("tagged", 0)


def test_uploads_catch_up_after_the_search_server_and_broker_were_down(site_settings):
    nowhere = f"127.0.0.1:{free_port()}"
    down = replace(site_settings, search_url=f"http://{nowhere}", broker_url=f"redis://{nowhere}")
    with Library(down) as library:
        upload(library, None, "dog", tags=["Rex"])
        with pytest.raises(Unavailable, match="unavailable"):
            found(library, "Rex")
    with Library(replace(site_settings, broker_url=None)) as library:
        finish_work(library)
        assert found(library, "Rex") == ["dog0.jpg"]
        assert compare_index(library) == set()


def test_a_celery_worker_tags_what_add_registers(site_settings, celery_worker, album):
    with Library(site_settings) as library:
        assert add(library, album).added == 40
        assert state(library, id_of(library, "rex0.jpg")) == "tagged"
        assert compare_index(library) == set()


def test_add_does_not_wait_for_another_owners_work(site_settings, tmp_path):
    path = save(tmp_path / "a.jpg")
    with Library(replace(site_settings, broker_url=None)) as library:
        add(library, path)
        id = upload(library, "bob", "dog", tags=["Rex"])
        finish_work(library)
        with library.catalog.writing() as connection:
            jobs.owe(connection, Stage.TEACH, [Owed('["bob", "rex"]', "bob")], Urgency.IMPORT)
            scheduling.owe_ranking(connection, [id], Urgency.IMPORT)
    with Library(site_settings) as library:
        intake = Intake(library)
        assert intake.select_changed(find(library, [path])) == []
        finish_work(library, intake.batch_ids, report=lambda owed: pytest.fail(f"awaits {owed}"))
        assert Monitor(library, None).status().queue == {"rank": 1, "teach": 1}


def test_training_waits_while_every_photo_is_in_the_trash(library):
    id = upload(library, None, "dog", tags=["Rex"])
    Editor(library, None).trash([id])
    finish_work(library)
    assert Monitor(library, None).status().failed == 0
    Editor(library, None).restore([id])
    finish_work(library)
    assert state(library, id) == "tagged"


def test_an_edit_whose_file_was_away_is_encoded_by_the_next_add(library, tmp_path):
    add(library, path := save(tmp_path / "drive/a.jpg"))
    intake = Intake(library)
    intake.register(intake.select_changed(find(library, [save(path, take=1)])))
    path.parent.rename(tmp_path / "unplugged")
    finish_work(library)
    assert Monitor(library, None).status().failed == 1
    (tmp_path / "unplugged").rename(path.parent)
    assert add(library, path).failed == []
