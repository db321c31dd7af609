from indexer.access.editing import Editor
from indexer.catalog import jobs
from indexer.catalog.jobs import Stage, Urgency
from indexer.pipeline import stages, teaching
from indexer.pipeline.waiting import finish_work
from tests.scenes import found, upload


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


def skip(claim, library):
    with library.catalog.writing() as connection:
        jobs.finish(connection, claim)
