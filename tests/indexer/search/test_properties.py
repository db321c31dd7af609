"""Both engines against the brute-force reference, and so against each other."""

import random
from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.query import QueryError, resolve
from indexer.query.tree import (
    And,
    Batch,
    Fallback,
    Missing,
    Not,
    Or,
    Owner,
    Photos,
    Rating,
    Tag,
    Taken,
    Untagged,
    Written,
    wanted_tags,
)
from indexer.search.interface import Removal, SearchRequest
from tests.indexer.query.texts import Lookups, queries_as_typed
from tests.indexer.search import reference
from tests.indexer.search.documents import photo

TAGS = ["dog", "cat", "hot dog", "sky", "st. ives", "st%2e ives", "*", "猫", "-5°"]
TERMS = ["dog", "sky", "hot dog", "title:sky", "taken:2019", "猫"]
OWNERS = ["ann", "Ann", "bob"]
DATES = [datetime(1, 1, 1), datetime(1969, 12, 31, 23, 59, 59), datetime(9999, 12, 31)]
DATES += [datetime(2019, month, 1) for month in (1, 7)]


def random_photo(rng, id, version):
    # Short lists make scores from different lengths tie or cross. Long ones reach the limit.
    length = rng.choice([0, 1, 2, 2, 3, 3, 4, 6, 6, 9, 100, 254, 255])
    keys = [*TAGS, *(f"filler {i}" for i in range(length - len(TAGS)))]
    confidences = [0.0, 0.2, 0.6999, 0.69999, 0.7, 0.75, 0.7501, 1.0]
    tags = [
        key if rng.random() < 0.2 else (key, rng.choice(confidences))
        for key in rng.sample(keys, length)
    ]
    terms = rng.sample(TERMS, rng.randrange(5))
    public = rng.randrange(len(terms) + 1)
    return photo(
        id,
        *tags,
        version=version,
        owner=rng.choice(OWNERS),
        batch=rng.randrange(4),
        shared=rng.random() < 0.5,
        taken=rng.choice([None, *DATES]),
        private=[tag[0] for tag in tags if isinstance(tag, tuple) and rng.random() < 0.3],
        terms=frozenset(terms[:public]),
        private_terms=frozenset(terms[public:]),
        rating=rng.randrange(-1, 6),
        missing=rng.random() < 0.1,
    )


@pytest.fixture(scope="module")
def library(opener, url):
    """An engine after writes of many sizes, some of them late, and the photos it should hold."""
    rng = random.Random(0)
    changes = [
        Removal(id, version) if rng.random() < 0.15 else random_photo(rng, id, version)
        for version in range(1, 700)
        for id in [rng.randrange(1, 200)]
    ]
    newest = {change.id: change for change in changes}
    rng.shuffle(changes)
    engine = opener(url)
    engine.rebuild(list)
    while changes:
        size = rng.choice([1, 2, 5, 12, 100])
        engine.write(changes[:size])
        del changes[:size]
    return engine, [change for change in newest.values() if not isinstance(change, Removal)]


tags = st.sampled_from([*TAGS, "unknown"]).map(Tag)
dates = st.sampled_from([None, *DATES])
picked = st.dictionaries(st.integers(1, 200), st.sampled_from([0.3, 0.75, 1.0])).map(Photos)
written = (
    st.lists(st.sampled_from([*TERMS, "unknown"]), min_size=1, max_size=2).map(tuple).map(Written)
)
# What a bare word becomes.
words = st.tuples(tags, written).map(Or)
joined = st.lists(tags | written | words, min_size=1, max_size=3).map(tuple)
leaves = st.one_of(
    picked,
    written,
    words,
    st.just(Missing()),
    st.builds(Rating, st.integers(-1, 3), st.integers(2, 5)),
    st.builds(Fallback, tags | joined.map(And) | joined.map(Or), picked),
    st.sampled_from([*OWNERS, "nobody"]).map(Owner),
    st.integers(0, 4).map(Batch),
    st.builds(Taken, dates, dates),
    st.just(Untagged()),
)


def groups(parts):
    several = st.lists(parts, max_size=3).map(tuple)
    return several.map(And) | several.map(Or)


trees = st.recursive(tags | leaves, lambda parts: groups(parts) | parts.map(Not), max_leaves=8)


def requests(queries):
    return st.builds(
        SearchRequest,
        queries,
        viewer=st.sampled_from([None, *OWNERS, "nobody"]),
        possible=st.booleans(),
        sort=st.sampled_from(["relevance", "confidence", "date"]),
        limit=st.sampled_from([200, 37, 13]),
    )


def assert_all_pages_are_right(engine, photos, request):
    expected = reference.hits(photos, request)
    for start in range(0, len(expected) or 1, request.limit):
        page = engine.search(request)
        assert page.hits == expected[start : start + request.limit]
        assert page.total == len(expected)
        request = replace(request, cursor=page.cursor)
    assert request.cursor is None


@settings(max_examples=100, deadline=None)
@given(requests(tags | words | groups(tags | words) | groups(tags | written | groups(tags))))
def test_tags_score_minus_rank_plus_one_over_n(library, request_):
    assert_all_pages_are_right(*library, replace(request_, sort="relevance"))


@settings(max_examples=150, deadline=None)
@given(requests(trees))
def test_any_tree_gives_the_reference_results(library, request_):
    assert_all_pages_are_right(*library, request_)


@settings(max_examples=150, deadline=None)
@given(queries_as_typed, st.booleans())
def test_any_text_is_refused_or_gives_the_reference_results(library, text, possible):
    try:
        query = resolve(text, Lookups(TAGS)).query
    except QueryError:
        return
    assert_all_pages_are_right(*library, SearchRequest(query, possible=possible, limit=200))


@settings(max_examples=60, deadline=None)
@given(requests(trees), st.sampled_from([0, 3, 300]))
def test_facets_count_all_the_results(library, request_, limit):
    engine, photos = library
    results = reference.results(photos, request_)
    counts = reference.tag_counts(results)
    related = sorted(counts.keys() - wanted_tags(request_.query), key=lambda k: (-counts[k], k))

    facets = engine.facets(request_, limit)

    assert facets.tags == [(key, counts[key]) for key in related[:limit]]
    assert facets.years == reference.year_counts(results)


@settings(max_examples=40, deadline=None)
@given(requests(trees), st.lists(trees, max_size=3))
def test_counts_are_the_totals_of_the_narrowed_searches(library, request_, queries):
    engine, photos = library
    narrowed = (replace(request_, query=And((request_.query, query))) for query in queries)
    totals = [len(reference.results(photos, each)) for each in narrowed]
    assert engine.counts(request_, queries) == totals


def test_versions_list_the_newest_of_each_photo(library):
    engine, photos = library
    listed = [(photo.id, photo.version) for photo in photos if not photo.missing]
    assert list(engine.versions()) == sorted(listed)
