import json
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

from indexer.datasets import loading
from indexer.errors import Refused
from indexer.settings import Settings
from tagger.encoders.classic.encoder import ClassicEncoder
from tests.scenes import save

ROWS = [
    {"id": "c", "owner": "ana", "taken": "2020-05-02T09:00:00", "tags": ["Dogs", "Oma"]},
    {"id": "a", "owner": "ana", "taken": "2020-05-01T09:00:00", "tags": []},
    {"id": 7, "owner": "ana", "taken": "2020-05-02T18:00:00", "tags": ["cat"], "removed": ["dog"]},
    {"id": "d", "owner": "ben", "taken": "2020-05-02T19:00:00"},
]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


@pytest.fixture
def stored(tmp_path):
    def load(labels=None):
        files = tmp_path / "photos.jsonl", labels, tmp_path / "features.npy"
        return loading.from_stored(*files, Settings()).collection

    write(tmp_path / "photos.jsonl", ROWS)
    np.save(tmp_path / "features.npy", 3 * np.eye(4))
    return load


@pytest.fixture
def pixels(tmp_path, settings):
    def silent(activity, total):
        return nullcontext(SimpleNamespace(update=lambda done: None))

    return lambda source, labels=None: loading.from_pixels(
        source, labels, tmp_path / "kept.npz", settings, silent
    )


def test_stored_rows_follow_their_photos_into_order_of_date(stored):
    collection = stored()
    assert collection.sources == ["a", "c", "7", "d"]
    assert [photo.features.argmax() for photo in collection.photos] == [1, 0, 2, 3]
    assert [photo.batch for photo in collection.photos] == [0, 1, 1, 2]
    assert collection.photos[1].typed == {"dog", "oma"} and collection.name("oma") == "Oma"
    assert collection.photos[2].removed == {"dog"}


def test_past_the_limit_the_newest_photos_are_measured(stored, monkeypatch, caplog):
    monkeypatch.setattr(loading, "MAX_PHOTOS", 2)
    assert [photo.features.argmax() for photo in stored().photos] == [2, 3]
    assert "the newest 2 of 4" in caplog.text


def test_kinds_of_features_get_an_equal_say(tmp_path):
    random = np.random.default_rng(0)
    np.savez(tmp_path / "f.npz", wide=random.normal(9, 500, (4, 30)), narrow=random.random((4, 2)))
    manifest = write(tmp_path / "photos.jsonl", ROWS)
    kinds = loading.from_stored(manifest, None, tmp_path / "f.npz", Settings()).collection.kinds
    assert [kind.var(axis=0).sum() for kind in kinds] == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.eye(3), "3 rows, but the manifest has 4"),
        (np.ones(4), "a row for each photo"),
        (np.full((4, 2), "x"), "must be numbers"),
        (np.array([[1], [1], [np.nan], [1]]), "NaN or a huge number in row 3"),
        (np.array([[None]] * 4), "not a whole NumPy"),
    ],
)
def test_unusable_features_are_refused(stored, tmp_path, array, cause):
    np.save(tmp_path / "features.npy", array)
    with pytest.raises(Refused, match=f"features.npy.*{cause}"):
        stored()


@pytest.mark.parametrize("length", [0, 5, 150])
def test_features_that_were_cut_short_are_refused(stored, tmp_path, length):
    file = tmp_path / "features.npy"
    file.write_bytes(file.read_bytes()[:length])
    with pytest.raises(Refused, match="not a whole NumPy"):
        stored()


def test_a_bad_row_would_shift_the_features_and_so_is_refused(stored, tmp_path):
    write(tmp_path / "photos.jsonl", [ROWS[0], {"tags": {"a": 1}}, *ROWS[2:]])
    with pytest.raises(Refused, match=r"photos\.jsonl: line 2"):
        stored()


def test_bad_rows_of_labels_are_named_and_the_rest_count(stored, tmp_path, caplog):
    rows = [
        {"id": 7, "labels": ["Cats"]},
        {"id": "a", "labels": []},
        {"id": "c"},
        {"id": "stranger", "labels": ["owl"]},
    ]
    collection = stored(write(tmp_path / "labels.jsonl", rows))
    assert collection.labels == {0: set(), 2: {"cat"}} and collection.concepts == ["cat"]
    assert "line 3 has no list of “labels”" in caplog.text
    assert "“stranger” on line 4" in caplog.text


def test_labels_of_other_photos_are_refused(stored, tmp_path):
    labels = write(tmp_path / "labels.jsonl", [{"path": "x.jpg", "labels": ["cat"]}])
    with pytest.raises(Refused, match="none of its photos"):
        stored(labels)


def test_a_folder_is_read_with_its_sidecars_and_labels_from_a_spreadsheet(pixels, tmp_path, caplog):
    save(tmp_path / "trip/one.jpg", tags=["Rex"])
    save(tmp_path / "trip/two.jpg")
    (tmp_path / "trip/broken.jpg").write_bytes(b"no photo")
    labels = tmp_path / "labels.csv"
    labels.write_text("Path;Labels\r\ntrip\\two.jpg;sea, boats\r\n", encoding="utf-8-sig")
    collection = pixels(tmp_path / "trip", labels).collection
    assert [photo.typed for photo in collection.photos] == [{"rex"}, set()]
    assert collection.labels == {1: {"sea", "boat"}}
    assert "broken.jpg" in caplog.text


def test_only_new_and_changed_photos_are_encoded_again(pixels, tmp_path, monkeypatch):
    for name in "abc":
        save(tmp_path / f"trip/{name}.jpg")
    before = pixels(tmp_path / "trip").collection.photos
    save(tmp_path / "trip/b.jpg", "edited")
    prepared, prepare = [], ClassicEncoder.prepare
    monkeypatch.setattr(ClassicEncoder, "prepare", lambda *a: prepared.append(1) or prepare(*a))
    after = pixels(tmp_path / "trip").collection.photos
    same = [np.array_equal(a.features, b.features) for a, b in zip(before, after, strict=True)]
    assert same == [True, False, True] and len(prepared) == 1

    monkeypatch.setattr(ClassicEncoder, "name", "classic:next")
    pixels(tmp_path / "trip")
    (tmp_path / "kept.npz").write_bytes(b"damaged")
    pixels(tmp_path / "trip")
    assert len(prepared) == 7
