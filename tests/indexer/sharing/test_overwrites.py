"""A shared photo's file is saved over."""

import shutil

import pytest
import skimage.data
from PIL import ExifTags, Image, ImageDraw, ImageEnhance

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.catalog import jobs
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.pipeline.waiting import finish_work
from tests.indexer.sharing.seeing import downloads, photo_named, seen_by, share_batch_of
from tests.scenes import add, found, typed

MOMENT = "2020:05:01 08:00:00"


def picture(name):
    return Image.fromarray(getattr(skimage.data, name)())


def write(path, image, taken=None):
    exif = Image.Exif()
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    image.save(path, quality=92, exif=exif)


def shared_cat(library, tmp_path, taken=None):
    (tmp_path / "photos").mkdir()
    write(path := tmp_path / "photos/cat.jpg", picture("chelsea"), taken)
    add(library, path.parent)
    Editor(library, "me").tag([1], add=["Minka"])
    share_batch_of(library, "cat.jpg")
    return path


def captioned(image):
    ImageDraw.Draw(image).text((20, 20), "Call 555 0100", "white", font_size=20)
    return image


@pytest.mark.parametrize("taken", [None, MOMENT], ids=["undated", "same moment"])
def test_an_unrelated_photo_gets_neither_tags_nor_sharing(library, tmp_path, taken):
    path = shared_cat(library, tmp_path, taken)
    path.unlink()
    write(path, picture("coffee"), taken)
    add(library, path.parent)
    assert downloads(library, "bob") == set()
    assert seen_by(library, "bob") == found(library, "Minka", "bob") == ["replaced-1-cat.jpg"]
    assert (typed(library, 1), typed(library, photo_named(library, "cat.jpg").id)) == (
        ["Minka"],
        [],
    )


def test_others_get_nothing_of_a_file_that_was_not_read_yet(library, tmp_path):
    path, bob = shared_cat(library, tmp_path), Browser(library, "bob")
    assert downloads(library, "bob") == {path.read_bytes()}
    thumbnail = bob.image(1, "thumbnail")
    write(path, picture("coffee"))
    with library.catalog.writing() as connection:
        jobs.owe(connection, Stage.ENCODE, [Owed(1, "me", 1)], Urgency.UPKEEP)
    finish_work(library)
    assert Browser(library, "me").image(1, "preview") == thumbnail
    assert bob.image(1, "preview") == bob.image(1, "thumbnail") == thumbnail
    assert (downloads(library, "bob"), downloads(library, "me")) == (set(), {path.read_bytes()})


def test_a_copy_that_is_unchanged_is_sent_instead(library, tmp_path):
    path = shared_cat(library, tmp_path)
    add(library, copy := shutil.copy2(path, path.with_name("copy.jpg")))
    write(path, picture("coffee"))
    assert downloads(library, "bob") == {copy.read_bytes()}


EDITS = {
    "dated": (lambda image: image, True),
    "turned": (lambda image: image.transpose(Image.Transpose.ROTATE_90), True),
    "darkened": (lambda image: ImageEnhance.Brightness(image).enhance(0.7), True),
    "grey": (lambda image: image.convert("L"), True),
    "cropped": (lambda image: image.crop((100, 40, 380, 260)), False),
    "captioned": (captioned, False),
}


@pytest.mark.parametrize(("edit", "stays_shared"), EDITS.values(), ids=EDITS)
def test_an_edit_keeps_its_tags_and_is_shared_if_it_shows_nothing_new(
    library, tmp_path, caplog, edit, stays_shared
):
    path = shared_cat(library, tmp_path)
    write(path, edit(picture("chelsea")), MOMENT)
    add(library, path.parent)
    assert found(library) == found(library, "Minka") == ["cat.jpg"]
    assert downloads(library, "bob") == ({path.read_bytes()} if stays_shared else set())
    assert ("no longer shared" in caplog.text) != stays_shared


def test_a_tight_crop_is_known_by_its_capture_time(library, tmp_path):
    path = shared_cat(library, tmp_path, MOMENT)
    write(path, picture("chelsea").crop((130, 80, 210, 150)), MOMENT)
    add(library, path.parent)
    assert (found(library, "Minka"), seen_by(library, "bob")) == (["cat.jpg"], [])


@pytest.mark.parametrize(
    ("taken", "tagged"), [(MOMENT, "cat.jpg"), ("2021:01:01 10:00:00", "replaced-1-cat.jpg")]
)
def test_without_a_thumbnail_the_capture_time_decides(library, tmp_path, taken, tagged):
    path = shared_cat(library, tmp_path, MOMENT)
    shutil.rmtree(library.settings.library / "thumbnails")
    write(path, picture("coffee"), taken)
    add(library, path.parent)
    assert (found(library, "Minka"), downloads(library, "bob")) == ([tagged], set())
