"""What `SearchEngine` promises. Each test runs on the embedded engine and on a server."""

from datetime import datetime

import pytest

from indexer.query import QueryError
from indexer.query.syntax import MAX_DEPTH, MAX_MODEL_PHOTOS, MAX_MODEL_TERMS, MAX_TERMS
from indexer.query.tree import And, Fallback, Not, Or, Owner, Photos, Tag
from indexer.search.interface import Removal
from tests.indexer.search.documents import found, photo, request


def test_an_empty_index_finds_nothing(engine):
    assert engine.search(request("dog")) == ([], 0, None)
    assert engine.facets(request()) == ([], [])
    assert engine.tag_counts(None, "d") == []
    assert list(engine.versions()) == []


@pytest.fixture(scope="module")
def library(opener, url):
    engine = opener(url)
    photos = [
        photo(1, "beach", "dog", taken=datetime(2019, 7, 14)),
        photo(2, "dog", "beach", "café", ("cat", 0.3), taken=datetime(2021, 1, 1)),
        photo(3, ("dog", 0.7), "menu", shared=True, owner="Zoë", taken=datetime(2019, 1, 1)),
        photo(4, ("dog", 0.9), "man", owner="Zoë"),
        photo(5, ("dog", 0.9), ("cat", 0.8), owner="Zoë"),
        photo(6, ("dog", 0.1), owner="zoe"),
    ]
    engine.rebuild(lambda: photos)
    return engine


def test_order_is_by_rank_then_length_then_confidence_then_id(library):
    assert library.search(request("dog")).hits == [
        (4, -0.5, 0.9),
        (5, -0.5, 0.9),
        (3, -0.5, 0.7),
        (2, -0.75, 1.0),
        (1, -1.5, 1.0),
    ]


def test_several_tags_sum(library):
    hits = library.search(request(And((Tag("dog"), Tag("beach"))))).hits
    assert [(hit.id, hit.score) for hit in hits] == [(1, -3 + 2 / 2), (2, -3 + 2 / 4)]


def test_a_fallback_follows_the_photos_that_have_the_tags(library):
    tags = And((Tag("dog"), Tag("beach")))
    query = Fallback(tags, Photos({6: 0.8, 1: 0.99, 3: 0.75, 4: 0.9}))
    by_list = [(4, -512, 0.9), (6, -512, 0.8), (3, -512, 0.75)]
    assert library.search(request(query)).hits == [*library.search(request(tags)).hits, *by_list]
    first = library.search(request(query, limit=3))
    assert found(library, query, cursor=first.cursor) == [6, 3]
    assert found(library, Not(query)) == [5]


def test_other_orders(library):
    assert found(library, "dog", sort="confidence") == [2, 1, 4, 5, 3]
    assert found(library, "dog", sort="date") == [2, 1, 3, 4, 5]


def test_possible_tags_match_on_request_and_never_exclude(library):
    assert found(library, "cat") == [5]
    assert found(library, "cat", possible=True) == [5, 2]
    assert found(library, And((Tag("cat"), Not(Tag("cat")))), possible=True) == [2]


def test_a_viewer_sees_their_own_photos_and_shared_ones(library):
    assert library.search(request("dog", viewer="ann")).total == 3
    assert found(library, viewer="ann") == [1, 2, 3]
    assert found(library, Photos({4: 0.9, 3: 0.5}), viewer="ann") == [3]
    assert library.facets(request("dog", viewer="stranger")) == ([("menu", 1)], [(2019, 1)])
    assert library.tag_counts("stranger") == [("dog", 1), ("menu", 1)]
    assert library.tag_counts("ann", "ma") == []


def test_a_private_tag_is_matched_and_counted_for_its_owner_alone(engine):
    engine.write(
        [
            photo(1, ("rex", 0.9), ("dog", 0.8), shared=True, private=["rex"]),
            photo(2, "rex", "dog", "sky", shared=True),
        ]
    )
    either = Or((Tag("rex"), Tag("dog")))
    for viewer in (None, "ann"):
        assert found(engine, "rex", viewer=viewer) == found(engine, either, viewer=viewer) == [1, 2]
        assert engine.tag_counts(viewer, "r") == [("rex", 2)]
    assert found(engine, "rex", viewer="bob", possible=True) == [2]
    assert found(engine, Not(Tag("rex")), viewer="bob") == [1]
    assert engine.search(request(either, viewer="bob")).hits[1] == (1, -1.5, 0.8)
    assert engine.tag_counts("bob", "r") == [("rex", 1)]
    assert engine.facets(request("dog", viewer="bob")).tags == [("rex", 1), ("sky", 1)]


def test_owner_ignores_case_and_accents_but_permission_does_not(library):
    assert found(library, Owner("ZOE")) == [3, 4, 5, 6]
    assert found(library, Owner("ZOE"), viewer="zoe") == [3, 6]


@pytest.mark.parametrize(
    ("prefix", "keys"),
    [
        ("", ["dog", "beach", "café", "cat", "man", "menu"]),
        ("CA", ["café", "cat"]),
        ("cafe", ["café"]),
        ("dogs", ["dog"]),
        ("men", ["man", "menu"]),
        *((text, []) for text in [".*", "c?", '"', "\\", "\\d", "(", "<1-9>", "@", "#", "." * 999]),
    ],
    ids=lambda value: str(value)[:10],
)
def test_autocomplete(library, prefix, keys):
    assert [count.key for count in library.tag_counts(None, prefix)] == keys


@pytest.mark.parametrize("cursor", ["x", "r1", "d5_1", "r1_" + "9" * 19, "r٣_1"])
def test_a_foreign_cursor_is_refused(library, cursor):
    with pytest.raises(QueryError, match="first page"):
        library.search(request("dog", cursor=cursor))


@pytest.mark.parametrize("sort", ["relevance", "confidence", "date"])
def test_a_cursor_past_the_end_finds_nothing(library, sort):
    assert found(library, "dog", sort=sort, cursor=f"{sort[0]}-{'9' * 15}_{'9' * 18}") == []


def test_a_limit_of_zero_only_counts(library):
    assert library.search(request("dog", limit=0)) == ([], 5, None)


def test_the_largest_queries_are_answered(library):
    wide = Or((Tag("cat"), *(Tag(f"tag {i}") for i in range(MAX_TERMS))))
    deep = Tag("cat")
    for level in range(MAX_DEPTH):
        deep = And((deep, Tag("dog"))) if level % 2 else Or((deep, Tag("fox")))
    picked = [Photos({5 + i: 0.5 for i in range(MAX_MODEL_PHOTOS)})] * MAX_MODEL_TERMS
    assert found(library, And((wide, deep, *picked))) == [5]


def test_pages_neither_skip_nor_repeat_when_photos_come_and_go(engine):
    engine.write([photo(id, "dog") for id in range(10, 16)])
    first = engine.search(request("dog", limit=3))
    engine.write([photo(1, "dog"), Removal(10, 2), Removal(12, 2)])
    assert found(engine, "dog", cursor=first.cursor) == [13, 14, 15]


def test_results_go_on_past_ten_thousand(engine):
    ids = list(range(1, 10_100))
    engine.rebuild(lambda: (photo(id, "dog") for id in ids))
    assert found(engine, "dog", limit=10**9) == ids
    assert [id for id, _ in engine.versions()] == ids


def test_a_late_or_repeated_write_never_wins(engine):
    now = 1_800_000_000_000_000
    engine.write([photo(1, "new", version=now), photo(1, "old", version=now - 1)])
    engine.write([photo(1, "old", version=now), Removal(1, now - 1), photo(2, "new")])
    assert (found(engine, "new"), found(engine, "old")) == ([1, 2], [])


def test_a_removed_photo_returns_only_with_a_newer_version(engine):
    engine.write([Removal(1, 5)])
    engine.write([photo(1, "dog", version=4)])
    assert found(engine) == found(engine, Not(Tag("cat"))) == list(engine.versions()) == []
    engine.write([photo(1, "dog", version=6)])
    assert found(engine) == [1]


def test_any_tag_is_found_as_itself(engine):
    keys = ["a.b", "a%2Eb", "a", "a.", ".", "..", "a*", "*", "_id", '"', "\\", "{{a}}", "'; --"]
    keys += ["👩‍👩‍👧", "שלום", "2019", "null", "ss" * 200, "😀" * 200]
    engine.write([photo(id, key, owner=key) for id, key in enumerate(keys)])
    for id, key in enumerate(keys):
        assert found(engine, key, viewer=key) == found(engine, key, possible=True) == [id]
        assert (key, 1) in engine.tag_counts(None, key)
