import json
from datetime import datetime

import pytest

from tests.indexer.reading.files import found, messages, put, read, tags

LONG = "Screenshot_20230617-120000_A Very Long Application Name"
S = ".supplemental-metadata"


def takeout(path, title="", **more):
    put(path, json.dumps({"title": title, "photoTakenTime": {"timestamp": "1686830400"}, **more}))


def flickr(path, *names):
    record = {"date_taken": "2015-12-12 13:11:14", "tags": [{"tag": name} for name in names]}
    put(path, json.dumps(record))


def matches(root):
    return {each.path.name: [path.name for path in each.companions] for each in found(root)}


@pytest.mark.parametrize(
    "pairs",
    [
        {"a.jpg": "a.jpg.json", "a(1).jpg": "a.jpg(1).json", "a(12).jpg": "a.jpg(12).json"},
        {"a.jpg": f"a.jpg{S}.json", "a(1).jpg": f"a.jpg{S}(1).json", "a.png": f"a.png{S}.json"},
        {"a (1).jpg": f"a (1).jpg{S}.json", "b(2).jpg": "b(2).jpg.json"},
        {"a.JPG": "a.json", "b(1).jpg": "b(1).json", "b.jpg": "b.json"},
        {"a.jpg": "a.jpg.json", "a-edited.jpg": "a.jpg.json", "a-bearbeitet.jpg": "a.jpg.json"},
        {"a(1).jpg": "a.jpg(1).json", "a-edited(1).jpg": "a.jpg(1).json"},
        {"a(1).jpg": "a.jpg(1).json", "a(1)-edited.jpg": "a.jpg(1).json"},
        {"a.HEIC": f"a.HEIC{S}.json", "a-modifie\u0301.jpg": f"a.HEIC{S}.json"},
        {f"{LONG[:47]}.jpg": f"{LONG[:46]}.json", f"{LONG[:47]}(1).jpg": f"{LONG[:46]}(1).json"},
        {f"{LONG}.jpg": f"{LONG[:46]}.json"},
        {
            f"{LONG[:42]}.jpg": f"{LONG[:42]}.jpg.json",
            f"{LONG[:42]}-edit.jpg": f"{LONG[:42]}.jpg.json",
        },
    ],
)
def test_takeout_names(tmp_path, pairs):
    for photo, record in pairs.items():
        put(tmp_path / photo)
        takeout(tmp_path / record)
    assert matches(tmp_path) == {photo: [record] for photo, record in pairs.items()}
    assert messages(tmp_path) == []


@pytest.mark.parametrize("length", range(18, 48))
def test_a_takeout_name_may_be_clipped_anywhere(tmp_path, length):
    clipped, expected = f"{LONG[:length]}.jpg{S}"[:46], {}
    for number in ("", "(1)"):
        put(tmp_path / f"{LONG[:length]}{number}.jpg")
        takeout(tmp_path / f"{clipped}{number}.json")
        expected[f"{LONG[:length]}{number}.jpg"] = [f"{clipped}{number}.json"]
    assert matches(tmp_path) == expected


def test_titles_tell_apart_photos_that_were_clipped_to_one_name(tmp_path):
    start = LONG[:46]
    for end, number in (("b", ""), ("a", "(1)")):
        put(tmp_path / f"{start}{end}.jpg")
        takeout(tmp_path / f"{start}{number}.json", f"{start}{end} and more.jpg")
    expected = {f"{start}a.jpg": [f"{start}(1).json"], f"{start}b.jpg": [f"{start}.json"]}
    assert matches(tmp_path) == expected


def test_what_could_not_be_matched_is_reported(tmp_path):
    for name in ("a.jpg", "a(1).jpg", "ab.jpg", "clip.mp4"):
        put(tmp_path / name)
    for name in ("a.jpg", "gone.jpg", "clip.mp4"):
        takeout(tmp_path / f"{name}{S}.json")
    put(tmp_path / "metadata.json", '{"title": "An album"}')
    assert messages(tmp_path) == [
        f"no photo was found for gone.jpg{S}.json",
        "no Takeout or Flickr JSON was found for a(1).jpg, ab.jpg",
    ]


@pytest.mark.parametrize("parts", [("Takeout", "Takeout 2"), ("001/Takeout", "002/Takeout")])
def test_a_photo_and_its_json_may_come_in_different_archives(tmp_path, parts):
    first, second = (tmp_path / part / "Google Photos" / "Trip" for part in parts)
    takeout(second / "a.jpg.json", people=[{"name": "Oma"}, {}, None])
    assert tags(read(put(first / "a.jpg"))) == ["Oma"]
    assert messages(tmp_path) == []
    put(second / "a.jpg")
    assert tags(read(first / "a.jpg")) == []


@pytest.mark.parametrize("name", ["pier_2015_12345678901_o.jpg", "12345678901_0a1b2c3d4e_o.png"])
def test_a_flickr_photo_finds_its_json_in_the_other_archive(tmp_path, name):
    flickr(tmp_path / "account" / "photo_12345678901.json", "low tide", 2019, "uploaded:by=app")
    flickr(tmp_path / "account" / "photo_2015.json", "another")
    description = read(put(tmp_path / "data-download-1" / name))
    assert tags(description) == ["2019", "low tide"]
    assert description.taken == datetime(2015, 12, 12, 13, 11, 14)
    assert messages(tmp_path) == ["no photo was found for photo_2015.json"]


def test_flickr_photos_without_the_account_data_are_reported(tmp_path):
    put(tmp_path / "photos" / "pier_12345678901_o.jpg")
    put(tmp_path / "photos" / "letter_o.jpg")
    assert messages(tmp_path) == ["no Takeout or Flickr JSON was found for pier_12345678901_o.jpg"]


@pytest.mark.parametrize("text", ['{"people": [', "[" * 100_000, "\udcff"], ids=len)
def test_a_damaged_json_costs_only_itself(tmp_path, text):
    put(tmp_path / "a.jpg.json", text.encode(errors="surrogateescape"))
    description = read(put(tmp_path / "a.jpg"))
    assert not description.complete
    assert "a.jpg.json could not be read" in description.warnings[0]


@pytest.mark.parametrize("moment", [None, [], {"timestamp": "0"}, {"timestamp": "1e99"}])
def test_an_invalid_timestamp_is_an_unknown_date(tmp_path, moment):
    takeout(tmp_path / "a.jpg.json", photoTakenTime=moment, people="nobody")
    assert read(put(tmp_path / "a.jpg")).taken is None
