"""Rebuilds on both engines, with searches, writes and other rebuilds going on."""

import itertools
import secrets
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from indexer.search.interface import IndexMissing, Removal
from tests.indexer.search.documents import found, photo, request


def test_a_missing_index_says_so_and_is_never_made_by_a_write(opener, url):
    engine = opener(url)
    engine.ping()
    for call in [
        lambda: engine.write([photo(1, "dog")]),
        lambda: engine.search(request()),
        lambda: engine.facets(request()),
        lambda: engine.tag_counts(None),
        lambda: list(engine.versions()),
    ]:
        with pytest.raises(IndexMissing):
            call()
    assert not engine.ready()


def test_the_old_index_answers_until_the_swap_and_writes_reach_both(engine):
    engine.write([photo(1, "dog"), photo(2, "dog"), photo(9, "stray")])

    def read_all():
        engine.write([photo(1, "cat", version=2), Removal(2, 2), photo(3, "dog")])
        assert found(engine) == [1, 3, 9]
        return [photo(1, "dog"), photo(2, "dog"), photo(4, "dog")]

    engine.rebuild(read_all)

    assert list(engine.versions()) == [(1, 2), (3, 1), (4, 1)]


def test_an_interrupted_rebuild_leaves_the_old_index_and_can_be_repeated(engine):
    engine.write([photo(1, "dog")])

    def broken():
        yield photo(2, "dog")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        engine.rebuild(broken)
    assert found(engine) == [1]
    engine.rebuild(lambda: [photo(2, "dog")])
    assert found(engine) == [2]


def test_a_rebuild_that_is_overtaken_adds_nothing_stale(engine):
    def slow():
        engine.rebuild(lambda: [photo(2, "dog")])
        return [photo(1, "purged since")]

    engine.rebuild(slow)
    assert found(engine) == [2]


def test_a_rebuild_whose_index_is_dropped_fails(engine):
    with pytest.raises(IndexMissing):
        engine.rebuild(lambda: engine.drop() or [photo(1, "dog")])
    assert not engine.ready()


def test_rebuilds_that_start_together_all_succeed(opener, url):
    engine = opener(url)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(engine.rebuild, [lambda: [photo(1, "dog")]] * 3))
    assert found(engine) == [1]


def test_a_library_leaves_those_with_like_names_alone(opener, url):
    name = f"test-{secrets.token_hex(4)}"
    short, long = opener(url, name), opener(url, f"{name}-v1")
    long.rebuild(lambda: [photo(1, "dog")])
    short.rebuild(list)
    short.drop()
    assert found(long) == [1]


def test_no_write_is_lost_and_no_search_fails_during_rebuilds(engine):
    catalog = {id: photo(id, "dog") for id in range(20)}
    engine.write(catalog.values())
    done = Event()

    def write():
        for version in itertools.count(2):
            id = 100 + version
            catalog[id] = photo(id, "cat", version=version)
            engine.write([catalog[id]])
            assert found(engine, "cat", limit=10**6)[-1] == id
            if done.is_set():
                return

    def search():
        while not done.wait(0.002):
            assert engine.search(request("dog")).total == 20

    with ThreadPoolExecutor() as pool:
        running = [pool.submit(write), pool.submit(search)]
        try:
            for _ in range(6):
                engine.rebuild(lambda: list(catalog.values()))
        finally:
            done.set()
        for each in running:
            each.result()
    assert list(engine.versions()) == [(id, each.version) for id, each in catalog.items()]
