import numpy as np
import pytest

from tagger.ranking import CONFIDENT
from tests.tagger.world import Ranked, Text, retagged, train


@pytest.mark.parametrize("text", [Text(), None])
@pytest.mark.parametrize("retrained", [False, True])
def test_three_photos_teach_one_dog_and_not_the_others(world, text, retrained):
    rex = world.photos(8, "dog", brindle=1.2)
    others = world.photos(8, "dog", spotted=1.2) + world.photos(8, "dog") + world.photos(60)
    examples = world.photos(3, "dog", "rex", brindle=1.2)
    library = [*rex, *others, *examples]
    tagger = train(library if retrained else [*rex, *others], text)
    assert Ranked(library, tagger).given("rex") == set(rex)
    confidences = retagged(tagger, "rex", [*rex, *others], examples)
    assert np.flatnonzero(confidences >= CONFIDENT).tolist() == list(range(len(rex)))


def test_a_name_may_be_an_everyday_word(world):
    daisy = world.photos(4, "dog", brindle=1.2)
    library = daisy + world.photos(3, "dog", "daisy", brindle=1.2) + world.photos(30)
    assert Ranked(library).given("daisy") == set(daisy)


def test_one_example_of_a_real_word_finds_photos_that_look_nothing_like_it(world):
    quokkas = [world.photo(quokka=1, **{place: 0.7}) for place in "abc"]
    library = [*quokkas, world.photo("quokka", "quokka", beach=1), *world.photos(30)]
    assert Ranked(library).given("quokka") == set(quokkas)


def test_a_removal_takes_similar_mistakes_away_and_leaves_the_rest(world):
    dogs, foxes = world.photos(5, poodle=1), world.photos(5, poodle=1, reddish=1.2)
    library = dogs + foxes + world.photos(40)
    tagger = train(library)
    assert Ranked(library, tagger).given("poodle") == {*dogs, *foxes}
    correction = world.photo(removed="poodle", poodle=1, reddish=1.2)
    example = world.photo(typed="poodle", poodle=1)
    assert Ranked([*library, correction, example], tagger).given("poodle") == set(dogs)
    assert retagged(tagger, "poodle", foxes, [correction]).max() < 0.1


def test_a_tag_on_unrelated_photos_teaches_nothing(world):
    strangers = world.photos(100)
    examples = world.photos(10, typed="glorp")
    assert retagged(train(strangers), "glorp", strangers, examples).max() < 0.2


def test_an_owner_who_only_ever_tags_their_dog_does_not_see_it_everywhere(world):
    library = (
        world.photos(30, "dog", "rex", brindle=1.2) + world.photos(30) + world.photos(9, "dog")
    )
    assert not Ranked(library).given("rex")
