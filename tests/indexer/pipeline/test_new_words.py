"""Reading a word takes as long as encoding a photo, so many new words must not hold photos up."""

from dataclasses import replace
from itertools import chain

from indexer.catalog import rankings
from indexer.catalog.jobs import Urgency
from indexer.library import Library
from indexer.pipeline.waiting import finish_work
from tests.scenes import found, upload
from tests.tagger.encoders.tiny import write_model


def test_photos_are_tagged_before_their_rare_words_are_read(settings, tmp_path):
    model = write_model(tmp_path / "model")
    with Library(replace(settings, encoder=str(model), cache=tmp_path / "cache")) as library:
        rare = [[f"word{photo}x{number}" for number in range(40)] for photo in range(3)]
        ids = [upload(library, "ann", "sea", n, ["Common", *own]) for n, own in enumerate(rare)]
        words, is_known = [*chain(*rare)], library.models.encoder().text.is_known

        finish_work(library, least=Urgency.IMPORT)
        with library.catalog.reading() as connection:
            lists = rankings.load(connection, ids).values()
        assert all(any(tag.source != "owner" for tag in each.tags) for each in lists)
        assert found(library, words[-1]) == ["sea2.jpg"]
        assert is_known("Common")
        assert sum(map(is_known, words)) < len(words) / 2

        finish_work(library)
        assert all(map(is_known, words))
