"""On the default model's text tower, with words that are none of the samples."""

import numpy as np
import pytest

from indexer.settings import Settings
from tagger.encoders import DEFAULT_ENCODER, open_encoder
from tagger.inverted_file import InvertedFile
from tagger.photos import Photo
from tagger.words.kinds import Language, TextInterpreter

UNSEEN = ["berlin", "porto", "iceland", "lake tahoe", "hochzeit", "summer 2019", "20190714"]
NAMES = ["rex", "mimi", "oma", "tom"]
THINGS = ["platypus", "katze", "combine harvester", "heron"]


@pytest.fixture(scope="module")
def kinds():
    text = open_encoder(DEFAULT_ENCODER, Settings.from_environment().cache).text
    keys = [*UNSEEN, *NAMES, *THINGS, "wedding"]
    language = Language.fit(text)
    # Each word's example matches it perfectly, so that only the kind of word can count against it.
    examples = zip(keys, language.match.directions(text.encode(keys)), strict=True)
    photos = [Photo(n, "", n, x, frozenset({key})) for n, (key, x) in enumerate(examples)]
    return np.array(keys), TextInterpreter(language, text).interpret(
        InvertedFile.of(photos, keys), {}
    )


def test_places_events_and_dates_belong_to_a_batch(kinds):
    keys, found = kinds
    assert keys[found.unseen].tolist() == UNSEEN
    assert keys[found.occasion].tolist() == [*UNSEEN, "wedding"]


def test_the_text_match_is_believed_for_things_and_not_for_names(kinds):
    keys, found = kinds
    assert keys[found.descriptive].tolist() == [*THINGS, "wedding"]
