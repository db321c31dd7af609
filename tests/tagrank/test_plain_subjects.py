"""The default model on the photos that Debian's gnome-control-center-data offers as avatars."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import tagrank
from tests.needs import require

AVATARS = Path("/usr/share/pixmaps/faces")
# Model-labelled.
SHOWN = {
    "dog": {"puppy"},
    "cat": {"cat", "cat-eye"},
    "bird": {"hummingbird", "penguin"},
    "flower": {"flower", "flower2", "sunflower", "yellow-rose"},
    "fish": {"fish"},
    "guitar": {"guitar", "guitar2"},
    "coffee": {"coffee", "coffee2"},
    "mountain": {"mountain"},
    "book": {"book"},
    "airplane": {"plane"},
    "tomato": {"tomatoes"},
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    require((AVATARS / "puppy.jpg").exists(), "Debian's gnome-control-center-data")
    folder = tmp_path_factory.mktemp("Pictures")
    # One dog is only a twentieth of its photo.
    meadow = Image.open(AVATARS / "tree.jpg").convert("RGB").resize((448, 448))
    meadow.paste(Image.open(AVATARS / "puppy.jpg").resize((100, 100)), (330, 335))
    meadow.save(folder / "meadow.png")
    with tagrank.Library(tmp_path_factory.mktemp("library")) as library:
        library.add(folder, *(AVATARS / f"{name}.jpg" for name in set().union(*SHOWN.values())))
        yield library


def found(library, query):
    return {hit.path.stem for hit in library.search(query)}


@pytest.mark.parametrize("word", SHOWN)
def test_a_plain_subject_is_found_and_nothing_else(library, word):
    assert found(library, word) - {"meadow"} == SHOWN[word]


def test_a_small_thing_in_a_corner_is_found(library):
    assert found(library, "dog tree") == {"meadow"}


def test_an_animals_portrait_is_no_person(library):
    assert not found(library, "person") & (SHOWN["dog"] | SHOWN["cat"] | SHOWN["bird"])


@pytest.mark.parametrize("query", ["pink flower", "a pink flower", "flower pink", "Pink flowers"])
def test_order_articles_and_plurals_decide_nothing(library, query):
    assert library.search(query)[0].path.stem == "flower"
    assert found(library, query) == found(library, "pink flower") < SHOWN["flower"]


@pytest.mark.parametrize("query", ["giraffe", "red car", "dog beach", "a baby sleeping", "qwrtp"])
def test_what_is_not_there_is_not_found(library, query):
    assert not found(library, query)


@pytest.mark.parametrize(("query", "word"), [("Katze", "cat"), ("libro", "book")])
def test_other_languages_find_the_same(library, query, word):
    assert found(library, query) == SHOWN[word]


def test_twins_find_the_same(library):
    assert found(library, "aeroplane") == found(library, "plane") == {"plane"}


def test_a_rejected_word_does_not_come_back_in_a_phrase(tmp_path, library):
    queries = ["dog.", "a dog on the grass", "photo of a dog", "dog grass"]
    with tagrank.Library(tmp_path) as own:
        own.add(AVATARS / "puppy.jpg")
        assert [found(own, query) for query in queries] == [{"puppy"}] * len(queries)
        own.correct(1, remove="dogs")
        assert not any(found(own, query) for query in queries)


def test_filler_is_found_but_not_written_into_sidecars(tmp_path, library):
    shutil.copy(AVATARS / "puppy.jpg", tmp_path)
    with tagrank.Library(tmp_path / "library") as own:
        own.add(tmp_path / "puppy.jpg")
        assert found(own, "mammal")
    subprocess.run(
        [sys.executable, "-m", "tagrank", "export", "--format=xmp"],
        env=os.environ | {"TAGRANK_LIBRARY": str(tmp_path / "library")},
        check=True,
    )
    [sidecar] = [path.read_text(encoding="utf-8") for path in tmp_path.glob("*.xmp")]
    assert "dog" in sidecar
    assert "mammal" not in sidecar
