"""The default model on scikit-image's public-domain photos, through the public API."""

import json
import re
import shutil
from importlib.resources import files
from pathlib import Path

import pytest
from PIL import Image, ImageOps

import tagrank
from tagger.encoders import DEFAULT_ENCODER

SAMPLES = Path(str(files("skimage.data")))
SHOWN = {
    "astronaut.png": "astronaut",
    "chelsea.png": "cat",
    "coffee.png": "coffee",
    "coins.png": "coin",
    "grass.png": "grass",
    "motorcycle_left.png": "motorcycle",
    "rocket.jpg": "rocket",
}


def names(hits):
    return sorted(hit.path.name for hit in hits)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("Pictures")
    for name in SHOWN:
        shutil.copy(SAMPLES / name, folder)
    return folder


@pytest.fixture(scope="module")
def untagged(tmp_path_factory, folder):
    with tagrank.Library(tmp_path_factory.mktemp("library")) as library:
        assert library.add(folder).added == len(SHOWN)
        yield library


@pytest.mark.parametrize(("name", "word"), SHOWN.items())
def test_a_new_library_without_tags_is_searchable(untagged, name, word):
    assert names(untagged.search(word)) == [name]


def test_something_absent_is_not_found(untagged):
    for query in ("giraffe", "beach", "a snowman wearing a hat"):
        assert untagged.search(query) == []


def test_a_description_finds_its_photo(untagged):
    assert names(untagged.search("an espresso on a red saucer")) == ["coffee.png"]


def test_a_description_needs_no_trained_model(folder, tmp_path):
    """After an upgrade, the stored one is stale."""
    with tagrank.Library(tmp_path) as library:
        library.add(folder)
    shutil.rmtree(tmp_path / "models")
    with tagrank.Library(tmp_path) as library:
        assert names(library.search("an espresso on a red saucer")) == ["coffee.png"]


def test_a_tag_spreads_to_the_same_thing_in_its_batch_and_to_nothing_else(folder, tmp_path):
    cat = Image.open(SAMPLES / "chelsea.png")
    ImageOps.mirror(cat.crop((40, 20, 420, 300))).save(tmp_path / "cat again.png")
    rows = [
        {"path": str(path), "taken": "2020-01-01", "tags": ["Mimi"] * (path.name == "chelsea.png")}
        for path in [*folder.iterdir(), tmp_path / "cat again.png"]
    ]
    (manifest := tmp_path / "day.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with tagrank.Library(tmp_path / "library") as library:
        library.add(manifest)
        assert names(library.search("Mimi")) == ["cat again.png", "chelsea.png"]


def test_changing_the_encoder_computes_every_feature_again(folder, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TAGRANK_ENCODER", "classic")
        with tagrank.Library(tmp_path) as library:
            library.add(folder / "chelsea.png")
            library.correct(1, add="Mimi")
            assert library.search("cat") == []
    monkeypatch.setenv("TAGRANK_ENCODER", DEFAULT_ENCODER)
    with tagrank.Library(tmp_path) as library:
        library.add(folder / "coffee.png")
        assert names(library.search("cat Mimi")) == ["chelsea.png"]
        assert names(library.search("coffee")) == ["coffee.png"]


def test_the_example_in_the_docs(folder, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    shutil.copytree(folder, tmp_path / "Pictures")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    printed = capsys.readouterr().out
    assert "chelsea.png" in printed
    assert "Mimi" in printed
