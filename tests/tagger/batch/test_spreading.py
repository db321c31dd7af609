import pytest

from tests.tagger.world import Ranked, Text, train


@pytest.mark.parametrize("text", [Text(), None])
@pytest.mark.parametrize("key", ["statue", "gargamel", "2019"])
def test_a_tag_reaches_the_photos_of_its_batch_that_show_the_same_thing(world, text, key):
    tagged = world.photo(typed=key, batch=1, bronze=2)
    same, others = world.photos(2, batch=1, bronze=2), world.photos(12, batch=1)
    library = [tagged, *same, *others]
    ranked = Ranked(library, train(library, text))
    assert ranked.given(key) == set(same)
    assert ranked.tag(same[0], key)[2:4] == ("batch", tagged.id)
    assert ranked.of[same[0]].refined == [key]


def test_a_library_of_one_pet_is_not_taken_for_unrelated_photos(world):
    tagged, *same = [
        world.photo("dog", typed, batch=1, dog=2, brindle=3.5) for typed in ["rex", "", ""]
    ]
    assert Ranked([tagged, *same]).given("rex") == set(same)


def past(world, tagged):
    """Three days, on each of which so many of five tagged photos got the year."""
    return [
        world.photo(typed=f"{2000 + day}" if n < tagged else "sky", batch=day)
        for day in range(3)
        for n in range(5)
    ]


@pytest.mark.parametrize(("tagged", "spreads"), [(5, True), (1, False)])
def test_a_year_covers_its_batch_if_that_is_the_owners_habit(world, tagged, spreads):
    rest = world.photos(6, batch=9)
    library = [*past(world, tagged), world.photo(typed="2019", batch=9), *rest]
    assert Ranked(library).given("2019") == set(rest if spreads else ())


def test_a_year_on_every_tagged_photo_covers_the_rest(world):
    rest = world.photos(6, batch=9)
    assert Ranked(world.photos(3, typed="2019", batch=9) + rest).given("2019") == set(rest)


@pytest.mark.parametrize(("key", "looks"), [("2019", 2), ("offsite", 0)])
def test_what_cannot_be_seen_never_reaches_a_look_alike_elsewhere(world, key, looks):
    day = [
        world.photo(typed=key, batch=9, hall=2),
        *world.photos(5, typed=key, batch=9, hall=looks),
    ]
    library = [*past(world, 5), *day, world.photo(batch=20, hall=2), *world.photos(20)]
    assert not Ranked(library).given(key)


def test_a_year_of_many_batches_is_never_sure_elsewhere(world):
    library = world.photos(25, typed="2019", hall=1) + world.photos(3, hall=1) + world.photos(30)
    assert not Ranked(library).given("2019")


@pytest.mark.parametrize(("key", "looks"), [("zebra", {}), ("rex", {"brindle": 1.5})])
def test_what_can_be_seen_does_not_cover_a_batch(world, key, looks):
    tagged = world.photos(6, "zebra", key, batch=9, **looks)
    assert not Ranked([*past(world, 5), *tagged, *world.photos(9, batch=9)]).given(key)
