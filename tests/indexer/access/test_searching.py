import shutil

import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.searching import Searcher
from indexer.library import Library
from indexer.pipeline.waiting import finish_work
from tests.scenes import found, upload


@pytest.mark.parametrize(
    "tag", ["2019", "Oma", "AC/DC", "Rome, GA", "猫", "🎂", "-5°", "OR", "a:b"]
)
def test_what_was_typed_finds_the_photo_before_any_work_is_done(library, tag):
    upload(library, None, "other")
    finish_work(library)
    upload(library, None, "beach", tags=[tag])
    assert found(library, tag) == ["beach0.jpg"]


def test_accents_count_only_where_both_spellings_are_tags(library):
    for scene, tag in [("a", "Año"), ("b", "ano"), ("c", "Café"), ("d", "Zurich")]:
        upload(library, None, scene, tags=[tag])
    assert found(library, "AÑO") == ["a0.jpg"]
    assert found(library, "ano") == ["b0.jpg"]
    assert found(library, "cafe") == ["c0.jpg"]
    assert found(library, "zürich") == ["d0.jpg"]


def test_only_the_commoner_of_two_synonyms_is_offered(library):
    upload(library, None, "a", tags=["Stairs", "Oma"])
    upload(library, None, "b", tags=["Stairs", "staircase"])
    searcher = Searcher(library, None)
    for offered in (searcher.leading(5), searcher.facets("").tags):
        assert [tag.name for tag in offered] == ["Stairs", "Oma"]
    assert [tag.name for tag in searcher.complete("stairc")] == ["staircase"]


def test_a_score_is_explained_by_rank_and_length(either_library):
    id = upload(either_library, None, "beach", tags=["Lisbon", "Oma"])
    finish_work(either_library)
    searcher = Searcher(either_library, None)
    [hit] = searcher.search("lisbon oma").hits
    reasons = searcher.explain("lisbon oma", id).tags
    assert sorted(each.rank for each in reasons) == [1, 2]
    assert hit.score == pytest.approx(-3 + 2 / reasons[0].length)


def test_a_slip_of_the_finger_gets_a_suggestion(library):
    upload(library, None, "beach", tags=["Lisbon", "Oma Erna"])
    searcher = Searcher(library, None)
    assert searcher.search("lisbno -dog").did_you_mean == "Lisbon -dog"
    assert searcher.search("oma enra").did_you_mean in ("Oma Erna", '"Oma Erna"')
    assert searcher.search("xylograph").did_you_mean is None


def test_all_pages_together_hold_each_photo_once(library, monkeypatch):
    monkeypatch.setattr("indexer.access.searching._PAGE_OF_ALL", 2)
    ids = [upload(library, None, "beach", take, ["Lisbon"]) for take in range(5)]
    for limit, wanted in [(0, ids), (3, ids[:3])]:
        pages = Searcher(library, None).search_all("Lisbon", limit=limit)
        assert [hit.photo.id for page in pages for hit in page.hits] == wanted


def test_similar_finds_other_takes_of_the_scene(library):
    id = upload(library, None, "beach")
    upload(library, None, "beach", 1)
    for scene in ("forest", "street", "kitchen"):
        upload(library, None, scene)
    finish_work(library)
    assert found(library, f"similar:{id}") == ["beach1.jpg"]


def test_a_lost_index_is_rebuilt_by_the_next_search(library):
    upload(library, None, "beach", tags=["Lisbon"])
    finish_work(library)
    shutil.rmtree(library.settings.library / "index")
    with Library(library.settings) as reopened:
        assert found(reopened, "Lisbon") == ["beach0.jpg"]


def test_another_owner_learns_nothing_until_the_batch_is_shared(either_library):
    library = either_library
    id = upload(library, "ann", "beach", tags=["Secret Cove"])
    own = upload(library, "bob", "beach")
    finish_work(library)
    bob = Searcher(library, "bob")

    assert [hit.photo.id for hit in bob.search("").hits] == [own]
    assert bob.search("secret cove", possible=True).free_text == ["secret cove"]
    assert bob.search("secret covr").did_you_mean is None
    assert bob.complete("secret") == []
    assert bob.search(f"similar:{own}").total == bob.search(f"similar:{id}").total == 0

    [batch] = {hit.photo.batch for hit in Searcher(library, "ann").search("").hits}
    Editor(library, "ann").share(batch, True)
    assert [hit.photo.id for hit in bob.search("secret cove", possible=True).hits] == [id]
    assert [count.name for count in bob.complete("secret")] == ["Secret Cove"]
    Editor(library, "ann").share(batch, False)
    assert bob.search("secret cove").total == 0


def test_a_private_word_that_is_inferred_on_a_shared_photo_stays_private(library):
    for scene in ("forest", "street", "kitchen"):
        upload(library, "ann", scene)
    for take in range(3):
        upload(library, "ann", "beach", take, ["Secret Cove"])
    id = upload(library, "ann", "beach", 3, ["Holiday"])
    finish_work(library)
    Editor(library, "ann").share(Browser(library, "ann").photo(id).photo.batch, True)
    assert "beach3.jpg" in found(library, "Secret Cove", "ann")

    bob = Searcher(library, "bob")
    assert [tag.name for tag in Browser(library, "bob").photo(id).tags] == ["Holiday"]
    assert [count.name for count in bob.facets("").tags] == ["Holiday"]
    assert bob.complete("secret") == []
    assert bob.search("secret covr").did_you_mean is None
    upload(library, "bob", "garden", tags=["SECRET COVE"])
    assert "Secret Cove" not in [tag.name for tag in Browser(library, "bob").photo(id).tags]


def test_an_id_too_large_for_the_catalog_finds_nothing(either_library):
    upload(either_library, None, "beach")
    finish_work(either_library)
    assert found(either_library, f"similar:{10**17} OR batch:{10**17}") == []


@pytest.mark.parametrize(
    ("query", "graded"),
    [("", False), ("taken:2019 -dog", False), ("dog taken:2019", True), ("similar:1", True)],
)
def test_only_tags_and_likeness_have_possible_matches(library, query, graded):
    assert Searcher(library, None).search(query).graded == graded
