from indexer.access.editing import Editor
from indexer.access.records import Count
from indexer.access.reviewing import Reviewer
from indexer.catalog.jobs import Urgency
from indexer.pipeline.waiting import finish_work
from tests.scenes import upload


def test_a_review_asks_only_about_own_photos_without_an_answer(either_library):
    library = either_library
    ids = [upload(library, "ann", "dog", take) for take in range(4)]
    upload(library, "bob", "dog", 9)
    finish_work(library)
    Editor(library, "ann").tag(ids[:1], add=["Rex"])
    Editor(library, "ann").tag(ids[1:2], remove=["Rex"])
    assert Reviewer(library, "ann").review("rex").learning
    finish_work(library)
    review = Reviewer(library, "ann").review("rex")
    assert sorted(hit.photo.id for hit in review.doubtful) == ids[2:]
    assert (review.name, review.confirmed, review.rejected) == ("Rex", 1, 1)
    assert not review.learning


def test_the_vocabulary_and_suggestions_are_the_viewers_own(either_library):
    upload(either_library, "ann", "dog", 0, ["Rex", "Garden"])
    upload(either_library, "ann", "dog", 1, ["Rex"])
    upload(either_library, "bob", "cat", 0, ["Tom"])
    finish_work(either_library)
    reviewer = Reviewer(either_library, "ann")
    vocabulary = reviewer.vocabulary()
    assert vocabulary.frequent == [Count("Rex", 2), Count("Garden", 1)]
    assert set(vocabulary.important) <= {"Rex", "Garden"}
    assert reviewer.suggestions() == ["Rex", "Garden"]


def test_a_review_is_learning_until_the_last_batch_has_been_ranked_again(library):
    ids = [upload(library, "ann", "dog", take) for take in range(4)]
    for scene in ("sea", "hill", "town"):
        upload(library, "ann", scene)
    finish_work(library)
    Editor(library, "ann").tag(ids[:1], add=["Rex"])
    finish_work(library, least=Urgency.WAITED_FOR)
    assert Reviewer(library, "ann").review("rex").learning


def test_a_review_names_the_twin_that_can_be_renamed(library):
    upload(library, "ann", "sea", tags=["ocean"])
    finish_work(library)
    name = Reviewer(library, "ann").review("sea").name
    assert Editor(library, "ann").rename(name, "Meer").photos == 1
