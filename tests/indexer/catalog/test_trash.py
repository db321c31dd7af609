from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.uploading import Uploader
from tests.indexer.intake.test_folders import MOMENT, raw
from tests.scenes import add, save


def test_a_pair_that_loses_its_uploaded_copy_is_still_shown_by_its_jpeg(library, tmp_path):
    jpeg = save(tmp_path / "photos" / "a.jpg", "otter", taken=MOMENT)
    raw(jpeg.with_suffix(".dng"))
    with jpeg.open("rb") as file:
        id = Uploader(library, None).add(file, "a.jpg").photo.id
    add(library, jpeg.parent)
    editor = Editor(library, None)
    editor.trash([id])
    editor.empty_trash()
    editor.restore([id])
    assert Browser(library, None).original(id).path == jpeg
