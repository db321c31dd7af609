"""A large library's index of the first release answers until its successor is filled."""

import threading
from dataclasses import replace

import pytest

from indexer import search_index
from indexer.access.searching import Searcher
from indexer.library import Library
from indexer.pipeline.waiting import finish_work
from indexer.query.tree import Or, Rating, Tag, Written
from indexer.search.interface import IndexMissing
from tests.indexer.search.documents import found as found_in
from tests.indexer.search.documents import photo, request
from tests.libraries.released import first_format
from tests.scenes import found

FIRST_FIELDS = """id removed owner shared batch taken year untagged n ranks confident afsvm refined
    personal owner_folded labels packed packed_confident""".split()


def test_the_embedded_one(settings, monkeypatch):
    monkeypatch.setattr(search_index, "_REBUILT_ON_THE_SPOT", 0)
    with first_format(settings):
        pass
    with Library(settings) as library:
        library.workers.listeners.append(threading.Event())
        assert "dog0.jpg" in found(library, "Rex", "ann")
        assert [tag.name for tag in Searcher(library, "ann").complete("rex")] == ["Rex"]
        assert found(library, "Rex", "bob") == found(library, "name:dog0", "ann") == []
        assert not library.index.is_ready()

        finish_work(library)
        assert found(library, "Rex", "bob") == found(library, "name:dog0", "ann") == ["dog0.jpg"]


def test_the_one_on_a_server(opener, search_url, monkeypatch):
    pytest.importorskip("elasticsearch")
    from indexer.search.elastic import bulk, documents, indexes, mapping

    def first(fields):
        return {name: fields[name] for name in FIRST_FIELDS}

    photos = [photo(1, "sky", "dog"), photo(2, "dog"), photo(3, "dog", owner="bob", shared=True)]
    with monkeypatch.context() as patch:
        patch.setattr(indexes, "FORMAT", 1)
        patch.setitem(mapping.MAPPING, "properties", first(mapping.MAPPING["properties"]))
        patch.setattr(bulk, "source", lambda change: first(documents.source(change)))
        (old := opener(search_url)).rebuild(lambda: photos)
    new = opener(search_url, old.indexes.name)
    dog = Or((Tag("dog"), Written(("dog",))))

    assert not new.ready()
    assert new.released().search(request(dog, viewer="ann")).hits == [(2, 0, 1), (1, -1.5, 1)]
    assert new.released().facets(request(dog, viewer="ann")).tags == [("sky", 1)]
    assert found_in(new.released(), Rating(1, 5)) == []

    new.rebuild(lambda: [replace(each, rating=5) for each in photos])
    assert found_in(new, Rating(1, 5), viewer="ann") == [1, 2, 3]
    with pytest.raises(IndexMissing):
        new.released()
