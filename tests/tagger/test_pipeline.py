import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tagger import model
from tagger.lists import DEPTH
from tagger.pipeline import STAGES, TRAINED_STAGES, StaleModel, Tagger
from tagger.ranking import CONFIDENT, MAX_TAGS
from tagger.words.phrases import Phrase
from tests.tagger.world import Ranked, Text, World, histories, retagged, train


@pytest.fixture(scope="module")
def library():
    world = World()
    photos = world.photos(40)
    for owner in ["ann", "bob", "eve", "joe"]:
        photos += world.photos(3, "zebra", "zebra", owner=owner)
        photos += world.photos(4, typed="snarg", owner=owner, shiny=0.6)
        photos += world.photos(3, owner=owner, shiny=0.6)
    photos += world.photos(6, typed="oma", granny=1)
    photos += world.photos(3, owner="bob", granny=1)
    photos += [world.photo("pizza", typed, batch=1, table=1) for typed in ["pizza", "2019", ""]]
    return [*photos, world.photo("pizza", removed="pizza"), world.photo("piano", "nikon")]


@pytest.fixture(scope="module")
def tagger(library):
    return train(library)


def saved(tagger):
    file = io.BytesIO()
    tagger.save(file)
    return file.getvalue()


def test_the_first_photo_gets_its_subject_and_what_that_implies(world):
    photo = world.photo("poodle")
    ranked = Ranked([photo])
    assert [ranked.given(key) for key in ["poodle", "dog", "animal"]] == [{photo}] * 3
    assert not ranked.given("pizza")
    assert len(ranked.keys(photo)) == DEPTH


@pytest.mark.parametrize("typed", ["", "oma"])
def test_without_a_text_tower_the_first_photo_has_only_what_was_typed(world, typed):
    photo = world.photo("poodle", typed)
    assert Ranked([photo], train([photo], None)).keys(photo) == typed.split()


def test_without_a_text_tower_tags_are_still_learned(library):
    newcomer = World().photo(owner="new", shiny=0.8)
    newcomer = replace(newcomer, id=9000)
    assert Ranked([newcomer], train(library, None)).keys(newcomer)[0] == "snarg"


def test_a_tag_that_three_owners_use_is_suggested_to_a_fourth(library, tagger, world):
    shiny, plain = (
        replace(p, id=9000 + p.id)
        for p in [world.photo(owner="new", shiny=1), world.photo(owner="new")]
    )
    ranked = Ranked([shiny, plain], tagger)
    assert ranked.given("snarg") == {shiny}
    ranking = ranked.of[shiny]
    assert next(iter(ranking.afsvm)) == ranking.personal[0] == "snarg"


def test_a_private_word_reaches_no_other_owner(library, tagger):
    assert {photo.owner for photo in Ranked(library, tagger).mentions("oma")} == {"ann"}


def test_a_photo_is_scored_by_models_that_did_not_see_its_tags(library, world):
    """Its owner typed "snarg" by mistake. A model that trained on that would repeat it."""
    photo = replace(world.photo(), id=9000, batch=9000)
    tagger = train([*library, replace(photo, typed=frozenset({"snarg"}))])
    twin = replace(photo, id=9001, batch=10_000)
    held_out, seen = retagged(tagger, "snarg", [photo, twin], [])
    assert held_out < 0.1
    assert held_out < seen / 3


def test_camera_names_are_kept_but_never_suggested(world):
    photos = world.photos(10, "piano", "nikon", batch=1) + world.photos(10, "piano", "nikon")
    photos += world.photos(5, "piano", batch=1)
    ranked = Ranked(photos)
    assert ranked.mentions("nikon") == set(photos[:20])
    assert ranked.keys(photos[0]).index("piano") < ranked.keys(photos[0]).index("nikon")


@pytest.mark.parametrize("others", [0, 5])
def test_a_photos_own_tags_are_ranked_by_what_it_shows(world, others):
    photo = world.photo("zebra", "piano zebra", batch=1)
    ranked = Ranked([photo, *world.photos(others, batch=1)])
    assert ranked.of[photo].refined == ["zebra", "piano"]
    assert ranked.tag(photo, "piano").confident
    assert ranked.tag(photo, "piano").confidence + 0.3 < ranked.tag(photo, "zebra").confidence


def test_a_careful_owners_words_lead_and_the_rare_before_the_common(world):
    photos = world.photos(120, "tree", "tree") + world.photos(120, "sky", "sky")
    photos += world.photos(3, "poodle tree", "poodle tree")
    untagged = world.photo("poodle tree")
    assert Ranked([*photos, untagged]).keys(untagged)[:2] == ["poodle", "tree"]


def test_free_text_finds_what_is_there_and_nothing_else(world):
    photos = [world.photo("quokka"), *world.photos(200)]
    for text, expected in [("quokka", [0]), ("hovercraft", [])]:
        confidences = Phrase(Text(), text).confidence(photos)
        assert np.flatnonzero(confidences >= CONFIDENT).tolist() == expected


class KnowsBareWords(Text):
    def encode(self, words, bare=False):
        return super().encode(["dog"] * len(words) if bare else words)


@pytest.mark.parametrize(("text", "expected"), [("Hündchen", [0]), ("hovercraft", [])])
def test_only_a_word_of_another_language_is_also_read_bare(world, text, expected):
    photos = [world.photo(dog=1), *world.photos(50)]
    confidences = Phrase(KnowsBareWords(), text).confidence(photos)
    assert np.flatnonzero(confidences >= CONFIDENT).tolist() == expected


def test_photos_of_one_kind_of_thing_are_similar(tagger, world):
    first, *others = (p.features for p in [*world.photos(2, boat=1), *world.photos(50)])
    assert np.flatnonzero(tagger.similarity(first, np.array(others)) >= CONFIDENT).tolist() == [0]


def test_a_word_of_many_batches_matters_more_than_one_of_many_photos(tagger, world):
    history = world.photos(9, typed="wedding nikon", batch=1) + world.photos(2, typed="rex nikon")
    assert tagger.important_tags(history) == ["rex", "wedding"]


WORDS = st.frozensets(st.sampled_from(["zebra", "snarg", "oma", "2019", "nikon", "ünï", "sky"]))


@settings(max_examples=40)
@given(st.lists(st.tuples(WORDS, WORDS, st.integers(0, 3)), min_size=1, max_size=8))
def test_any_list_keeps_what_was_typed_and_nothing_that_was_removed(tagger, said):
    world = World()
    photos = [
        replace(
            world.photo("zebra", owner=f"{batch % 2}", batch=batch, look=2),
            typed=typed,
            removed=removed - typed,
        )
        for typed, removed, batch in said
    ]
    ranked, by_id = Ranked(photos, tagger), {photo.id: photo for photo in photos}
    for photo, ranking in ranked.of.items():
        assert len(set(ranked.keys(photo))) == len(ranking.tags) <= DEPTH
        assert {tag.key for tag in ranking.tags if tag.source == "owner"} == photo.typed
        assert not any(photo in ranked.mentions(key) for key in photo.removed)
        for tag in ranking.tags:
            assert 0 < tag.confidence <= 1
            assert (tag.source == "batch") == (tag.from_photo is not None)
            if tag.source == "batch":
                assert tag.key in by_id[tag.from_photo].typed
                assert by_id[tag.from_photo].batch == photo.batch


def test_a_list_has_room_for_hundreds_of_typed_tags(tagger, world):
    photo = world.photo(typed=" ".join(f"word{n}" for n in range(MAX_TAGS - 5)))
    keys = Ranked([photo], tagger).keys(photo)
    assert photo.typed <= set(keys)
    assert len(keys) == MAX_TAGS


def test_a_batch_ranks_the_same_alone_as_among_others(library, tagger):
    batch = [photo for photo in library if photo.batch == 1]
    together = Ranked(library, tagger)
    for photo, alone in zip(batch, tagger.rank(batch, histories(library), {}), strict=True):
        expected = {tag.key: tag.confidence for tag in together.of[photo].tags[:20]}
        assert {tag.key: tag.confidence for tag in alone.tags[:20]} == pytest.approx(
            expected, abs=1e-3
        )


def test_threads_share_a_tagger(library, tagger):
    fresh = Tagger.load(io.BytesIO(saved(tagger)), Text())
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: Ranked(library, fresh).of, range(3)))
    assert results == [Ranked(library, tagger).of] * 3


@pytest.mark.parametrize("stage", STAGES)
def test_each_stage_changes_the_result(library, tagger, stage):
    without = frozenset({stage})
    less = train(library, without=without) if stage in TRAINED_STAGES else tagger.skipping(without)
    whole, part = Ranked(library, tagger), Ranked(library, less)
    assert any(whole.of[photo].tags != part.of[photo].tags for photo in library)


@pytest.mark.parametrize(("text", "size"), [(Text(), None), (Text(), 1), (None, None), (None, 1)])
def test_a_saved_tagger_ranks_the_same(library, text, size):
    tagger = train(library[:size], text)
    loaded = Tagger.load(io.BytesIO(saved(tagger)), text)
    assert Ranked(library, loaded).of == Ranked(library, tagger).of


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:5000] + bytes(99) + data[5099:],
    ],
)
def test_a_damaged_model_is_stale(tagger, damage):
    with pytest.raises(StaleModel, match="damaged"):
        Tagger.load(io.BytesIO(damage(saved(tagger))), Text())


def test_a_model_of_another_version_or_vocabulary_is_stale(tagger, monkeypatch):
    data = saved(tagger)
    with pytest.raises(StaleModel, match="another vocabulary"):
        Tagger.load(io.BytesIO(data), None)
    monkeypatch.setattr(model, "_FORMAT", -1)
    with pytest.raises(StaleModel, match="another version"):
        Tagger.load(io.BytesIO(data), Text())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", [Text(), None])
@pytest.mark.parametrize("tagged", [3, 300])
def test_a_library_of_copies_of_one_photo_can_be_learned_from(world, text, tagged):
    original = world.photo("zebra")
    photos = [
        replace(original, id=n, batch=n % 7, typed=frozenset({"zed"} if n < tagged else ()))
        for n in range(300)
    ]
    for ranking in Ranked(photos, train(photos, text)).of.values():
        assert all(0 < tag.confidence <= 1 for tag in ranking.tags)
        assert "zed" in [tag.key for tag in ranking.tags]
