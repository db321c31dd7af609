import pytest

from indexer.access.editing import Editor
from indexer.catalog import facts, jobs, lessons, models
from indexer.catalog.jobs import Stage, Urgency
from indexer.intake.adding import Intake, find
from indexer.pipeline import stages, teaching
from indexer.pipeline.waiting import finish_work
from indexer.pipeline.worker import Worker
from tests.scenes import add, found, save, upload


def test_a_correction_goes_on_past_the_nearest_photos(library, monkeypatch):
    dogs = [upload(library, "ann", "dog", take, group=f"dog{take}") for take in range(9)]
    for number in range(6):
        upload(library, "ann", f"scene{number}", group=str(number))
    finish_work(library)
    # Nothing but the lesson may carry the tag.
    for stage in (Stage.TRAIN, Stage.RANK):
        monkeypatch.setitem(stages.PLANS, stage, stages.PLANS[stage]._replace(run=skip))
    monkeypatch.setitem(teaching._REACH, Urgency.WAITED_FOR, 8)
    monkeypatch.setattr(teaching, "_SPREADING", 1)

    Editor(library, "ann").tag(dogs[:2], add=["Rex"])
    finish_work(library, least=Urgency.WAITED_FOR)
    assert 2 < len(found(library, "Rex")) < len(dogs)
    finish_work(library)
    assert found(library, "Rex") == [f"dog{take}.jpg" for take in range(9)]


def test_an_imported_word_reaches_a_small_owners_photos_by_ranking(library, tmp_path, monkeypatch):
    for take in range(4):
        save(tmp_path / "old" / str(take) / f"dog{take}.jpg", "dog", take)
    for number in range(8):
        save(tmp_path / "old" / f"scene{number}.jpg")
    add(library, tmp_path / "old")
    for stage in (Stage.TRAIN, Stage.TEACH):
        monkeypatch.setitem(stages.PLANS, stage, stages.PLANS[stage]._replace(run=skip))

    for take in range(4, 7):
        save(tmp_path / "new" / f"dog{take}.jpg", "dog", take, tags=["Rex"])
    add(library, tmp_path / "new")
    assert found(library, "Rex") == [f"dog{take}.jpg" for take in range(7)]


def test_an_import_owes_no_lesson_for_a_word_that_the_text_match_knows(
    library, tmp_path, monkeypatch
):
    for number in range(55):
        save(tmp_path / "old" / f"{number}.jpg")
    add(library, tmp_path / "old")
    monkeypatch.setattr(facts, "knows_words", lambda _: True)
    intake = Intake(library)
    intake.register(
        intake.select_changed(find(library, [save(tmp_path / "new.jpg", tags=["dog", "Rex"])]))
    )
    with library.catalog.bookkeeping() as connection:
        claim = jobs.claim(connection, Stage.TEACH, Urgency.IMPORT, 10)
    assert [lessons.from_subject(each).key for each in claim.revisions] == ["rex"]


def test_a_backlog_of_corrections_is_taught_by_one_ranking(either_library, monkeypatch):
    library = either_library
    dogs = [upload(library, "ann", "dog", take, group=f"dog{take}") for take in range(6)]
    others = [upload(library, "ann", f"scene{number}", group=str(number)) for number in range(8)]
    finish_work(library)
    monkeypatch.setitem(stages.PLANS, Stage.TRAIN, stages.PLANS[Stage.TRAIN]._replace(run=skip))
    monkeypatch.setattr(teaching, "_moves", lambda *_: pytest.fail("a lesson was taught"))

    Editor(library, "ann").tag(others[:1], add=[f"word {number}" for number in range(99)])
    Editor(library, "ann").tag(dogs[:3], add=["Rex"])
    finish_work(library)
    assert found(library, "Rex") == [f"dog{take}.jpg" for take in range(6)]


def test_forgetting_an_erased_photo_becomes_urgent_in_the_end(library, monkeypatch):
    def urgency():
        Worker(library, only=()).step()
        with library.catalog.reading() as connection:
            return jobs.ready(connection)[Stage.TRAIN]

    upload(library, "ann", "dog")
    finish_work(library)
    with library.catalog.writing() as connection:
        models.owe_forgetting(connection)
    assert urgency() is Urgency.UPKEEP
    monkeypatch.setattr(models, "_FORGETTING_WAITS_SECONDS", -1)
    assert urgency() is Urgency.WAITED_FOR


def skip(claim, library):
    with library.catalog.writing() as connection:
        jobs.finish(connection, claim)
