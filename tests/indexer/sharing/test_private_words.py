"""Ann has taught a word of her own, and shares a photo on which it is only inferred."""

import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.searching import Searcher
from indexer.catalog import words
from indexer.pipeline.waiting import finish_work
from tests.scenes import found, upload

WORD = "Secret Cove"


@pytest.fixture
def inferred(library):
    for scene in ("forest", "street", "kitchen"):
        upload(library, "ann", scene)
    examples = [upload(library, "ann", "beach", take, [WORD]) for take in range(3)]
    id = upload(library, "ann", "beach", 3, ["Holiday"])
    upload(library, "bob", "garden", tags=[WORD])
    finish_work(library)
    for each in (id, examples[0]):
        Editor(library, "ann").share(Browser(library, "ann").photo(each).photo.batch, True)
    assert "beach3.jpg" in found(library, WORD, "ann")
    return id


def test_typing_the_word_tells_nothing_of_where_it_fits(library, inferred):
    bob = Searcher(library, "bob")
    assert found(library, WORD, "bob", possible=True) == ["beach0.jpg", "garden0.jpg"]
    assert found(library, f'Holiday -"{WORD}"', "bob") == ["beach3.jpg"]
    assert [count.count for count in bob.complete("secret")] == [2]
    assert bob.facets("Holiday").tags == []
    assert [tag.name for tag in Browser(library, "bob").photo(inferred).tags] == ["Holiday"]


def test_a_word_that_is_no_longer_common_is_hidden_again(library, inferred):

    def make_common(names):
        with library.catalog.writing() as connection:
            words.store_shared(connection, names)
        finish_work(library)

    make_common({"secret cove": WORD})
    Editor(library, "ann").share_photos([inferred], True)
    assert "beach3.jpg" in found(library, WORD, "bob")
    assert WORD in [tag.name for tag in Browser(library, "bob").photo(inferred).tags]
    make_common({})
    assert "beach3.jpg" not in found(library, WORD, "bob")
