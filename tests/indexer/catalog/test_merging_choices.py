from indexer.access.wording import Wording
from indexer.accounts import Accounts
from indexer.pipeline.waiting import finish_work
from tests.indexer.access.test_wording import guessed, with_a_guess


def test_a_users_choices_reach_the_photos_that_they_adopt(library):
    accounts = Accounts(library)
    accounts.add("ann", "a long password")
    id = with_a_guess(library, "bob")
    Wording(library, "ann").never_guess("dog")
    accounts.adopt("ann", "bob")
    finish_work(library)
    assert guessed(library, id) == {"Rex"}
