"""On the default model's text tower, with words that are none of the samples."""

import numpy as np
import pytest

from indexer.settings import Settings
from tagger.encoders import DEFAULT_ENCODER, open_encoder
from tagger.inverted_file import InvertedFile
from tagger.photos import Photo
from tagger.words.kinds import TextInterpreter

OCCASIONS = [
    "berlin",
    "porto",
    "iceland",
    "lake tahoe",
    "hochzeit",
    "summer 2019",
    "20190714",
    "2019",
    "faro 2019",
    "skiing 2021",
]
NAMES = ["rex", "mimi", "oma", "tom"]
THINGS = ["platypus", "katze", "combine harvester", "heron"]
WORKFLOW = ["to be sorted", "shortlist", "uploaded", "to be printed 2024"]


@pytest.fixture(scope="module")
def kinds():
    text = open_encoder(DEFAULT_ENCODER, Settings.from_environment().cache).text
    keys, interpreter = [*OCCASIONS, *NAMES, *THINGS, *WORKFLOW, "wedding"], TextInterpreter(text)
    # Each word's example matches it well, so that only the kind of word can count against it.
    looks = text.parameters.ordinary.whole + 0.2 * interpreter.match.read(keys).directions
    photos = [Photo(n, "", n, looks[n], frozenset({key})) for n, key in enumerate(keys)]
    return np.array(keys), interpreter.interpret(InvertedFile.of(photos, keys), {})


def test_places_events_and_dates_belong_to_a_batch(kinds):
    keys, found = kinds
    assert keys[found.occasion].tolist() == [*OCCASIONS, "wedding"]


def test_the_text_match_is_believed_for_things_and_not_for_names(kinds):
    keys, found = kinds
    assert keys[found.descriptive].tolist() == [*THINGS, "wedding"]


def test_notes_to_self_are_told_from_other_words(kinds):
    keys, found = kinds
    assert keys[found.withheld].tolist() == WORKFLOW


@pytest.mark.parametrize("key", ["syrian", "moslem", "indian bride"])
@pytest.mark.parametrize("subject", ["woman", "carpet"])
def test_a_word_for_who_someone_is_is_withheld_where_it_was_typed_on_people(key, subject):
    text = open_encoder(DEFAULT_ENCODER, Settings.from_environment().cache).text
    interpreter = TextInterpreter(text)
    looks = text.parameters.ordinary.whole + 0.15 * interpreter.match.read([subject]).directions[0]
    examples = InvertedFile.of([Photo(0, "", 0, looks, frozenset({key}))], [key])
    assert interpreter.interpret(examples, {}).withheld == (subject == "woman")
