"""Tags that the joint model leaves out. Here it has room for none."""

import pytest

from indexer.access.editing import Editor
from indexer.catalog import classifiers, lessons, models, rankings
from indexer.catalog.jobs import Urgency
from indexer.pipeline.waiting import finish_work
from tagger.visual import recognition
from tagger.visual.rare_tags import Trainer
from tagger.words.lexicon import OwnedWord
from tests.scenes import upload

OWNERS = ("ann", "bob", "cyd")


@pytest.fixture
def trained(monkeypatch):
    """The keys that were trained, in order."""
    keys, train = [], Trainer.train
    monkeypatch.setattr(recognition, "MAX_LEARNED_TAGS", 0)
    monkeypatch.setattr(
        Trainer, "train", lambda self, key, *rest: keys.append(key) or train(self, key, *rest)
    )
    return keys


def fill(library):
    for number in range(45):
        upload(library, OWNERS[number % 3], f"scene{number}", group=str(number))
    for take in range(6):
        upload(library, OWNERS[take % 3], "peak", take, ["Matterhorn"], group=f"peak{take}")
        upload(library, "ann", "dog", take, ["Rex"], group=f"dog{take}")
    finish_work(library)


def ranking(library, id):
    finish_work(library)
    with library.catalog.reading() as connection:
        return rankings.load(connection, [id])[id]


def stored(library, owners=OWNERS):
    with library.catalog.reading() as connection:
        return set(classifiers.sketches(connection, library.models.encoder().name, owners))


def test_a_shared_word_reaches_a_stranger_and_a_private_one_does_not(either_library, trained):
    library = either_library
    fill(library)
    assert stored(library) == {("", "matterhorn"), ("ann", "rex")}
    peak, dog, other = (
        upload(library, "dee", each, 9, group=each) for each in ("peak", "dog", "x")
    )
    assert ranking(library, peak).find("matterhorn").confident
    assert ranking(library, peak).afsvm["matterhorn"] > 0.5
    assert not ranking(library, other).find("matterhorn")
    assert not ranking(library, dog).find("rex")
    assert ranking(library, upload(library, "ann", "dog", 9)).afsvm["rex"] > 0.5


def test_only_a_changed_tag_is_trained_again(library, trained):
    fill(library)
    trained.clear()
    Editor(library, "ann").tag([upload(library, "ann", "dog", 9)], add=["Rex"])
    with library.catalog.writing() as connection:
        models.owe_forgetting(connection)
    finish_work(library)
    assert trained == ["rex"]


@pytest.mark.parametrize("is_behind", [False, True])
def test_a_tag_that_is_gone_loses_its_classifier(library, trained, monkeypatch, is_behind):
    fill(library)
    monkeypatch.setattr(models, "_GROWTH", 100)
    monkeypatch.setattr(lessons, "are_too_many", lambda *_: is_behind)
    Editor(library, "ann").rename("Rex", "Bello")
    finish_work(library)
    assert stored(library) == {("", "matterhorn"), ("ann", "bello")}


def test_a_word_that_is_private_by_now_gets_no_shared_classifier(library, trained):
    fill(library)
    with library.catalog.writing() as connection:
        classifiers.owe(connection, [OwnedWord("", "rex")], Urgency.UPKEEP)
    finish_work(library)
    assert stored(library, ["dee"]) == {("", "matterhorn")}
