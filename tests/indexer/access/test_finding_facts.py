"""Everything that a file says can be searched."""

import os
from dataclasses import replace

import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.searching import Searcher
from indexer.library import Library
from indexer.pipeline.waiting import finish_work
from indexer.query import QueryError
from indexer.query.syntax import MAX_SIZE, MAX_TERMS
from indexer.settings import Settings
from tagger.words.vocabulary import built_in_keys
from tests.indexer.access.archives import LISBON, described, guess, see
from tests.needs import require
from tests.scenes import add, found, id_of

PHOTOS = {
    "Weekend in Drossmoor/tram.jpg": (2019, ["Anna", "beach"], LISBON),
    "Weekend in Drossmoor/IMG_5121.jpg": (2019, ["Anna"], {"dc:title": "Regatta at Quillmere"}),
    "ChristmasEve/IMG_2019.jpg": (2021, ["dog"], {"photoshop:City": "São Paulo", **LISBON}),
    "pets.jpg": (2021, ["dog", "cat"], {"xmp:Rating": "5", "tiff:Model": "X-T3"}),
    "sand.jpg": (2021, ["dog", "beach"], {"xmp:Rating": "3", "tiff:Model": "X-T30"}),
    "tabby.jpg": (
        None,
        ["cat"],
        {"dc:description": "Oma’s two cats, 東京タワー", "xmp:Rating": "1"},
    ),
    "marit.jpg": (None, ["Kari Oskelund", "hot dog"], {"dc:title": "Gone but not forgotten"}),
    "odd.jpg": (2020, ["Porto 2021", "salt and pepper", "rating:2"], {"dc:title": "My dog"}),
}


@pytest.fixture(scope="module", params=["embedded", "server"])
def archive(request, tmp_path_factory):
    """Ann's photos, all shared, with no guessed tags."""
    folder = tmp_path_factory.mktemp("archive")
    settings = Settings.from_environment(library=folder / "library", encoder="classic")
    if request.param == "server":
        url = require(os.environ.get("TAGRANK_TEST_SEARCH_URL"), "a search server")
        settings = replace(settings, search_url=url)
    for name, about in PHOTOS.items():
        described(folder / "Pictures" / name, *about)
    with Library(settings) as library:
        add(library, folder / "Pictures", owner="ann")
        ids = [hit.photo.id for hit in Searcher(library, "ann").search("").hits]
        Editor(library, "ann").share_photos(ids, True)
        finish_work(library)
        for id in ids:
            guess(library, id)
        yield library
        library.engine.drop()


def stems(library, query, viewer="ann"):
    return " ".join(name.removesuffix(".jpg") for name in found(library, query, viewer))


FINDS = {
    "quillmere": "IMG_5121",
    "regatta quillmeres": "IMG_5121",
    '"regatta at quillmere"': "IMG_5121",
    '"quillmere regatta"': "",
    "title:regatta": "IMG_5121",
    "title:drossmoor": "",
    "oma": "tabby",
    "caption:two": "tabby",
    "東京": "tabby",
    "京東": "",
    "sao paulo": "IMG_2019",
    "Lisbon": "IMG_2019 tram",
    'place:"Lisbon, Portugal"': "IMG_2019 tram",
    "Drossmoor": "IMG_5121 tram",
    "folder:weekend": "IMG_5121 tram",
    "Pictures": "",
    "IMG_5121": "IMG_5121",
    "img5121.JPG": "IMG_5121",
    "name:2019": "IMG_2019",
    "Kari": "marit",
    "Oskelund Kari": "marit",
    "rating:5": "pets",
    "rating:3..": "pets sand",
    "rating:..3": "sand tabby",
    "camera:X-T3": "pets",
    "camera:xt30": "sand",
    "X-T3": "",
    "2019": "IMG_5121 tram",
    "July 2020": "odd",
    "2020-07-14": "odd",
    "Lisbon 2019": "tram",
    "Lisbon in 2020": "",
    "Anna at the beach": "tram",
    "christmas dog": "IMG_2019",
    "dog and cat": "pets",
    "dog or cat": "IMG_2019 odd pets sand tabby",
    "dog NOT beach": "IMG_2019 odd pets",
    "dog -Lisbon": "odd pets sand",
    "tag:dog": "IMG_2019 pets sand",
    "gone but not forgotten": "marit",
    # Tags that look like the forms above.
    "Porto 2021": "odd",
    "salt and pepper": "odd",
    "rating:2": "odd",
    '"2019"': "",
}


def test_what_each_query_finds(archive):
    assert {query: stems(archive, query) for query in FINDS} == FINDS


def test_folders_and_gps_are_for_the_owner_alone(archive):
    for query in ("Drossmoor", "folder:drossmoor", "Lisbon", "place:portugal", "Lisbon OR tag:x"):
        assert stems(archive, query, "bob") == "", query
    assert stems(archive, "-Lisbon", "bob") == stems(archive, "", "bob")
    assert stems(archive, "quillmere OR sao paulo", "bob") == "IMG_2019 IMG_5121"
    bob, id = Searcher(archive, "bob"), id_of(archive, "IMG_2019.jpg")
    assert bob.search("Drosmoor").did_you_mean is None
    assert Searcher(archive, "ann").search("Drosmoor").did_you_mean == "Drossmoor"
    assert [fact.text for fact in bob.explain("paulo OR lisbon OR eve", id).facts] == ["São Paulo"]
    hers, his = (Browser(archive, name).photo(id).details for name in ("ann", "bob"))
    assert hers.position and "Lisbon" in hers.nearby and hers.folders == ("ChristmasEve",)
    assert his == replace(hers, position=None, nearby=(), folders=())


def test_tags_keep_their_scores_and_text_comes_after_them(archive):
    def scored(query):
        hits = Searcher(archive, "ann").search(query).hits
        return [(hit.photo.name, hit.score, hit.confidence) for hit in hits]

    assert scored("dog") == [*scored("tag:dog"), ("odd.jpg", -256, 1)]
    assert scored("dog Lisbon") == scored("dog 2021 eve") == [("IMG_2019.jpg", -1 + 1 / 1, 1)]
    assert scored("beach 2021") == scored("tag:beach taken:2021") != []
    assert scored("Kari") == scored("Kari Oskelund")


def test_the_fact_that_matched_is_named(archive):
    def facts(query, name):
        why = Searcher(archive, "ann").explain(query, id_of(archive, name))
        return [(fact.kind, fact.text) for fact in why.facts]

    assert facts("regatta drossmoor 2019", "IMG_5121.jpg") == [
        ("title", "Regatta at Quillmere"),
        ("folder", "Weekend in Drossmoor"),
        ("date", "2019-07-14"),
    ]
    assert facts("camera:X-T3 OR (pets 1999)", "pets.jpg") == [("camera", "X-T3")]


@pytest.mark.parametrize(
    ("query", "phrases"),
    [
        ("Quillmere", []),
        ("regatta", []),
        ("oma", []),
        ("two cats", ["two cat"]),
        ("lisbon 1999", []),
        ("lisbon cat", []),
        ("Anna riding a unicycle in Lisbon", ["riding a unicycle"]),
        ("a unicycle in the regatta", ["a unicycle in the regatta"]),
    ],
)
def test_the_model_is_asked_only_for_what_nobody_wrote(archive, monkeypatch, query, phrases):
    asked = see(monkeypatch, {})
    Searcher(archive, "ann").search(query)
    assert asked == phrases


def test_looks_follow_written_words_when_possible_matches_are_wanted(archive, monkeypatch):
    see(monkeypatch, {"regatta": {id_of(archive, "pets.jpg"): 0.9}})
    for query, possible in (("regatta", True), ('"regatta"', False)):
        hits = Searcher(archive, "ann").search(query, possible=possible).hits
        assert [hit.photo.name for hit in hits] == ["IMG_5121.jpg", "pets.jpg"]


def test_the_largest_queries_are_answered_or_refused_plainly(archive):
    searcher, id = Searcher(archive, "ann"), id_of(archive, "pets.jpg")
    words = " OR ".join(["dog", *filter(str.isalpha, built_in_keys())][:MAX_TERMS])
    quoted = '"{}"'.format("".join(map(chr, range(0x4E00, 0x4E00 + 900))))
    assert searcher.explain(words, id).tags and searcher.facets(words).years
    assert searcher.search(quoted).total == 0
    with pytest.raises(QueryError, match=f"{MAX_SIZE} words and tags"):
        searcher.search(f"title:{quoted}")
    assert len(searcher.read(words).lookups.counts([searcher.resolve(words).query] * 9)) == 9


def test_one_word_finds_the_photos_on_which_a_longer_tag_is_guessed(library, tmp_path):
    described(tmp_path / "all/a.jpg", tags=["Marit Oskelund"])
    described(tmp_path / "all/b.jpg")
    add(library, tmp_path / "all")
    guess(library, id_of(library, "b.jpg"), **{"marit oskelund": 0.8})
    hits = Searcher(library, None).search("marit").hits
    assert [(hit.photo.name, hit.confidence) for hit in hits] == [("a.jpg", 1), ("b.jpg", 0.8)]


def test_a_rejected_word_is_not_found_in_a_folders_name(library, tmp_path):
    add(library, described(tmp_path / "all/Dogs/a.jpg").parents[1])
    assert found(library, "dog") == ["a.jpg"]
    Editor(library, None).tag([id_of(library, "a.jpg")], remove=["dog"])
    assert found(library, "dog") == []
    assert found(library, "folder:dogs") == ["a.jpg"]


def test_only_its_owner_finds_a_deleted_photo_and_only_by_asking(either_library, tmp_path):
    library, gone = either_library, described(tmp_path / "all/a.jpg", tags=["Rex"])
    described(tmp_path / "all/b.jpg")
    add(library, gone.parent, owner="ann")
    Editor(library, "ann").share_photos([id_of(library, "a.jpg")], True)
    gone.unlink()
    add(library, gone.parent, owner="ann")
    assert "a.jpg" not in found(library, "", "ann") + found(library, "Rex", "ann")
    assert found(library, "is:missing", "ann") == found(library, "Rex is:missing") == ["a.jpg"]
    assert found(library, "is:missing", "bob") == []
    assert Searcher(library, "bob").search("is:missing").total == 0
