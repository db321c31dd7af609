"""TAGRANK_SEARCH_INDEX set to a name that is taken on the server."""

import secrets
from dataclasses import replace

import pytest

from indexer.errors import Unavailable
from indexer.library import Library
from indexer.operations import backups
from indexer.operations.services import check_services
from indexer.search.interface import SearchUnavailable
from tests.indexer.search.documents import photo
from tests.scenes import add, found, save

TAKEN = "belongs to somebody else's index or alias. Set TAGRANK_SEARCH_INDEX"


@pytest.fixture
def name():
    return f"test-{secrets.token_hex(4)}"


@pytest.fixture
def engine(opener, search_url, name):
    return opener(search_url, name)


@pytest.fixture
def theirs(engine, name):
    """Makes somebody else's index."""
    made = []

    def make(*aliases, index=f"{name}-theirs"):
        engine.server.call("PUT", f"/{index}", {"aliases": {each: {} for each in aliases}}, 60)
        made.append(index)

    yield make
    for index in made:
        engine.server.call("DELETE", f"/{index}", seconds=60)


@pytest.fixture
def open_library(settings, search_url, tmp_path, name, engine):
    def open_one(folder):
        chosen = {"search_url": search_url, "search_index": name}
        return Library(replace(settings, library=tmp_path / folder, **chosen))

    return open_one


def everything(engine, name):
    return engine.server.call("GET", f"/{name}*/_alias")


@pytest.mark.parametrize("kind", ["alias", "index"])
@pytest.mark.parametrize("role", ["name", "live", "next"])
def test_a_taken_name_is_refused_and_its_owner_writes_on(engine, theirs, name, role, kind):
    taken = getattr(engine.indexes, role)
    if kind == "alias":
        theirs(taken)
    else:
        theirs(index=taken)
    before = everything(engine, name)

    for call in (engine.ping, lambda: engine.rebuild(lambda: [photo(1, "dog")])):
        with pytest.raises(SearchUnavailable, match=TAKEN):
            call()
    with pytest.raises(SearchUnavailable):
        engine.write([photo(1, "dog")])
    engine.drop()

    assert everything(engine, name) == before
    engine.server.call("POST", f"/{taken}/_doc?refresh=true", {"theirs": True}, 60)
    assert engine.server.call("GET", f"/{taken}/_count")["count"] == 1


def test_an_alias_that_is_taken_during_a_rebuild_is_not_joined(engine, theirs, name):
    with pytest.raises(SearchUnavailable, match=TAKEN):
        engine.rebuild(lambda: theirs(name) or [])
    assert list(engine.server.call("GET", f"/_alias/{name}")) == [f"{name}-theirs"]


def test_a_library_that_has_joined_an_alias_is_told_how_to_leave_it(engine, theirs, name):
    engine.rebuild(list)
    theirs(name)
    ours = engine.indexes.behind(engine.indexes.live)
    with pytest.raises(SearchUnavailable, match=f"delete the index {ours}"):
        engine.ping()


def test_an_index_that_only_looks_alike_is_no_obstacle(engine, theirs, name):
    theirs(f"{name}.videos", index=f"{name}.v2026")
    engine.rebuild(list)
    engine.ping()
    assert f"{name}.v2026" in everything(engine, name)


def test_a_second_library_cannot_take_the_index_of_the_first(open_library, tmp_path):
    with open_library("first") as first, open_library("second") as second:
        add(first, save(tmp_path / "a.jpg"), save(tmp_path / "b.jpg"))
        with pytest.raises(Unavailable, match=TAKEN):
            add(second, save(tmp_path / "c.jpg"))
        assert TAKEN in check_services(second)["search"]
        assert found(first) == ["a.jpg", "b.jpg"]

    with Library(replace(second.settings, search_url=None, search_index=None)) as second:
        add(second)
        assert found(second) == ["c.jpg"]


def test_a_restored_library_takes_the_name_over(open_library, tmp_path):
    with open_library("lost") as lost, open_library("restored") as restored:
        add(lost, save(tmp_path / "a.jpg"))
        backups.back_up(lost, tmp_path / "backup")
        backups.restore(restored, tmp_path / "backup")
        assert found(restored) == ["a.jpg"]
