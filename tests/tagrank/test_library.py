import tagrank
from indexer.access import editing
from tests.scenes import save


def test_a_correction_may_name_more_photos_than_one_edit_holds(tmp_path, monkeypatch):
    monkeypatch.setenv("TAGRANK_ENCODER", "classic")
    monkeypatch.setattr(editing, "MAX_PHOTOS", 2)
    for number in range(5):
        save(tmp_path / f"photos/{number}.jpg")
    with tagrank.Library(tmp_path / "library") as library:
        library.add(tmp_path / "photos")
        library.correct(range(1, 6), add="Lisbon")
        tags = [tag for photo in library.export() for tag in photo["tags"]]
    assert [tag["name"] for tag in tags if tag["source"] == "owner"] == ["Lisbon"] * 5
