"""A word reaches another photo only for a reason."""

from dataclasses import replace

import pytest

from tagger.words.restraint import FILLER, may_infer
from tests.tagger.world import Ranked, Text, train

EITHER = pytest.mark.parametrize("text", [Text(), None], ids=["text tower", "none"])


@EITHER
@pytest.mark.parametrize("retrained", [False, True])
def test_a_name_on_two_whole_batches_does_not_flood_a_third(world, text, retrained):
    tagged = world.photos(12, typed="oma", batch=1) + world.photos(8, typed="oma", batch=2)
    library = [*tagged, *world.photos(47, "cat", batch=3)]
    before = [replace(photo, typed=frozenset()) for photo in library]
    assert not Ranked(library, train(library if retrained else before, text)).given("oma")


@EITHER
@pytest.mark.parametrize(
    "key", ["to print", "favourite", "5 star", "best of 2019", "favourites 2023"]
)
def test_a_workflow_word_stays_where_it_was_typed(world, text, key):
    folder = world.photos(120, batch=1, garden=2)
    folder[:15] = [replace(photo, typed=frozenset({key})) for photo in folder[:15]]
    assert Ranked(folder, train(folder, text)).mentions(key) == set(folder[:15])


@pytest.mark.parametrize("one_occasion", [True, False])
def test_a_year_covers_a_day_but_not_a_folder_of_undated_photos(world, one_occasion):
    batch = world.photos(3, typed="2019", batch=1) + world.photos(6, batch=1)
    batch = [replace(photo, one_occasion=one_occasion) for photo in batch]
    assert Ranked(batch).given("2019") == set(batch[3:] if one_occasion else ())


def test_a_persons_name_reaches_the_same_shot_but_no_look_alike_or_scenery(world):
    tagged = [world.photo("woman", "greta", batch=day, blonde=1.2) for day in (1, 1, 2, 3)]
    burst = replace(tagged[0], id=9000, typed=frozenset())
    strangers = [world.photo("woman", batch=day, blonde=1.2) for day in (1, 4, 5)]
    ranked = Ranked([*tagged, burst, *strangers, *world.photos(30, "mountain", batch=1)])
    assert ranked.given("greta") == {burst}
    assert ranked.tag(burst, "greta")[2:4] == ("batch", tagged[0].id)


@EITHER
@pytest.mark.parametrize(("size", "tagged"), [(3, 1), (4, 2), (8, 1), (8, 2)])
def test_what_all_of_a_tiny_library_shares_is_no_likeness(world, text, size, tagged):
    library = [
        world.photo(typed="faro" if n < tagged else "", batch=1, swirls=3) for n in range(size)
    ]
    assert not Ranked(library, train(library, text)).given("faro")


@pytest.mark.parametrize("key", ["muslim", "homeless man", "asian woman", "autism", "refugee"])
def test_nothing_is_guessed_about_origin_faith_health_or_poverty(world, key):
    tagged = [replace(p, typed=frozenset({key})) for p in world.photos(6, "person", scarf=2)]
    library = [*tagged, *world.photos(4, "person", scarf=2), *world.photos(30)]
    assert Ranked(library).mentions(key) == set(tagged)


@pytest.mark.parametrize("key", ["african elephant", "black", "white dog", "chinese food"])
def test_words_that_only_sound_so_are_still_inferred(key):
    assert may_infer(key)


def test_one_portrait_is_not_both_a_man_and_a_woman_but_a_couple_is(world):
    portrait, couple = world.photo(man=0.8, woman=0.7), world.photo(man=1, woman=1, couple=1)
    ranked = Ranked([portrait, couple])
    assert (ranked.given("man"), ranked.given("woman")) == ({portrait, couple}, {couple})


def test_examples_and_typed_tags_do_not_make_a_portrait_both(world):
    doubtful = world.photos(10, man=0.8, woman=0.7, studio=0.5)
    typed = world.photo(typed="woman", man=0.8, woman=0.7)
    ranked = Ranked([*doubtful, typed, *world.photos(5, typed="woman", woman=0.8, studio=0.5)])
    assert not ranked.given("man") & {typed, *ranked.given("woman")}


def test_a_list_has_one_of_two_twins_in_its_owners_spelling(world):
    anns, bobs = world.photo(sea=1), world.photo(sea=1, owner="bob")
    ranked = Ranked([anns, bobs, world.photo(typed="ocean", sea=1, owner="bob")])
    assert {"sea", "ocean"}.intersection(ranked.keys(anns)) == {"sea"}
    assert {"sea", "ocean"}.intersection(ranked.keys(bobs)) == {"ocean"}


def test_removing_a_word_removes_its_twin(world):
    photo = world.photo(removed="ocean", sea=1)
    assert not Ranked([photo]).mentions("sea")


def test_what_is_particular_leads_the_filler(world):
    photo = world.photo(poodle=1, daytime=1.2, outdoors=1.2)
    ranked = Ranked([photo])
    confident = [tag.key for tag in ranked.of[photo].tags if tag.confident]
    assert "daytime" in confident
    assert FILLER.isdisjoint(confident[:2])


def test_one_owners_private_word_changes_nothing_for_another(world):
    shared = [world.photo("zebra", "zebra", owner=name) for name in ["ann", "bob", "eve"] * 5]
    secret, bobs = world.photos(12, typed="sky", shiny=1), world.photos(20, owner="bob", shiny=1)

    def bobs_lists(*private):
        anns = [replace(photo, typed=photo.typed.union(private)) for photo in secret]
        ranked = Ranked([*shared, *anns, *bobs])
        return {(p.id, tag.key): tag.confidence for p in bobs for tag in ranked.of[p].tags[:30]}

    assert bobs_lists("glorp") == pytest.approx(bobs_lists(), abs=1e-3)
