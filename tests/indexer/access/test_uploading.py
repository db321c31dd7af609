import io

import pytest

from indexer.access import uploading
from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.uploading import Uploader
from indexer.errors import Refused
from tests.scenes import add, draw, found, save, typed, upload


def stored(library):
    return [path for path in (library.settings.library / "uploads").rglob("*") if path.is_file()]


def test_the_same_bytes_again_add_their_tags_and_no_file(either_library):
    first = upload(either_library, "ann", "dog", tags=["Rex"])
    assert upload(either_library, "ann", "dog", tags=["Garden"]) == first
    assert typed(either_library, first) == ["Garden", "Rex"]
    assert [path.read_bytes() for path in stored(either_library)] == [draw("dog")]


def test_two_owners_of_the_same_bytes_have_nothing_in_common(library):
    ann = upload(library, "ann", "dog", tags=["Rex"])
    bob = Uploader(library, "bob").add(io.BytesIO(draw("dog")), "dog.jpg")
    assert bob.new
    assert typed(library, bob.photo.id) == []
    Editor(library, "ann").trash([ann])
    Editor(library, "ann").empty_trash()
    assert Browser(library, "bob").image(bob.photo.id, "thumbnail")


def test_uploading_again_takes_a_photo_out_of_the_trash(library):
    Editor(library, None).trash([upload(library, None, "dog")])
    answers = [
        Uploader(library, None).add_all([(io.BytesIO(draw("dog")), "dog.jpg")], key=key)
        for key in ("one", "one", "two")
    ]
    assert [answer.photos[0].restored for answer in answers] == [True, True, False]
    assert found(library) == ["dog0.jpg"]


@pytest.mark.parametrize("name", ["../../evil.jpg", "C:\\Users\\me\\evil.jpg", "/tmp/evil.jpg"])
def test_a_name_is_only_a_name(library, name):
    photo = Uploader(library, None).add(io.BytesIO(draw("dog")), name).photo
    assert (photo.name, stored(library)) == ("evil.jpg", [photo.path])


@pytest.mark.parametrize("content", [b"", b"<html>", draw("dog") + bytes(2**20)], ids=len)
def test_a_refused_file_is_named_and_leaves_nothing(library, content, monkeypatch):
    monkeypatch.setattr(uploading, "MAX_UPLOAD_BYTES", 2**20)
    with pytest.raises(Refused, match=r"^holiday\.jpg: \w"):
        Uploader(library, None).add(io.BytesIO(content), "holiday.jpg")
    assert stored(library) == []


def test_undated_photos_of_one_upload_share_a_batch(library):
    for take, group in enumerate("aab"):
        upload(library, None, "dog", take, group=group)
    assert [batch.size for batch in Browser(library, None).batches()] == [1, 2]


@pytest.mark.parametrize("uploaded_first", [True, False])
def test_a_folders_photo_is_uploaded_once_and_that_copy_can_be_erased(
    either_library, tmp_path, uploaded_first
):
    library, editor = either_library, Editor(either_library, None)
    if uploaded_first:
        upload(library, None, "dog")
    add(library, path := save(tmp_path / "photos/dog.jpg"))
    [id] = {upload(library, None, "dog") for _ in range(2)}
    assert len(stored(library)) == 1
    editor.trash([id])
    editor.empty_trash()
    assert stored(library) == []
    assert Browser(library, None).photo(id).photo.path == path
