"""What a thorough owner's keywords on some photos of a batch do to its others."""

import pytest

from tests.tagger.world import Ranked, train


@pytest.fixture
def herds(world):
    """The model takes both herds for cows. The owner calls only the first one so."""
    first = world.photos(8, "grass", "cow grass fence", batch=1, cow=1, brown=1)
    second = world.photos(8, "grass", "horse grass fence", batch=2, cow=1, shaggy=1)
    untagged = [
        world.photo("grass", batch=1, cow=1, brown=1),
        world.photo("grass", batch=2, cow=1, shaggy=1),
    ]
    return [*first, *second, *world.photos(30)], untagged


def test_a_word_that_was_left_out_of_a_batch_is_doubted_in_it(herds):
    tagged, (same, other) = herds
    library = [*tagged, same, other]
    tagger = train([same, other, *tagged[16:]])
    assert Ranked(library, tagger.skipping({"refinement"})).given("cow") >= {same, other}
    assert Ranked(library, tagger).given("cow") & {same, other} == {same}


def test_a_doubtful_word_is_confirmed_by_similar_photos_and_credited_to_one(world):
    tagged = world.photos(6, typed="fence grass cow", batch=1, fence=0.45, meadow=0.8)
    doubtful = world.photos(20, batch=1, fence=0.45, meadow=0.8)
    library = [*tagged, *doubtful, *world.photos(30)]
    tagger = train(library[6:]).skipping({"examples"})
    refined = Ranked(library, tagger)
    gained = refined.given("fence") - Ranked(library, tagger.skipping({"refinement"})).given(
        "fence"
    )
    assert gained
    assert gained <= set(doubtful)
    assert {refined.tag(photo, "fence").from_photo for photo in gained} <= {p.id for p in tagged}


@pytest.mark.parametrize("typed", ["lisbon oma 2019", "poodle grass ball"])
def test_names_and_narrower_words_say_nothing_against_a_word(world, typed):
    untagged = world.photo(batch=2, dog=0.5)
    library = world.photos(8, "dog", "dog grass ball", batch=1) + world.photos(30)
    library += [*world.photos(8, "dog", typed, batch=2), untagged]
    tagger = train(library)
    before = Ranked(library, tagger.skipping({"refinement"})).tag(untagged, "dog")
    assert Ranked(library, tagger).tag(untagged, "dog").confidence == before.confidence


def test_a_word_that_was_typed_once_still_finds_its_other_photos(world):
    library = [
        world.photo("sky", "boat bridge river" if n % 2 else "", batch=n // 20) for n in range(200)
    ]
    before = Ranked(library).given("sky")
    after = Ranked([*library, world.photo("sky", "sky")]).given("sky")
    assert len(after) >= 0.95 * len(before) > 150
