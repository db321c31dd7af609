"""Folders as people have them: with pairs, previews, and files that are renamed or deleted."""

import io
import json
import os
import shutil

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from PIL import Image

from indexer.access.editing import Editor
from indexer.catalog import consent, details, photos
from indexer.catalog.jobs import Urgency
from indexer.errors import Refused
from indexer.intake.adding import Tally, find
from indexer.intake.watching import Watcher
from indexer.pipeline.waiting import finish_work
from indexer.reading.records import Candidate, Skipped
from tagrank._cli import main
from tests.conftest import environment
from tests.indexer.reading import files
from tests.indexer.reading.files import put
from tests.scenes import add, draw, found, id_of, label, save, typed

MOMENT = "2022-05-14 09:30:11"


@pytest.fixture
def folder(tmp_path):
    return save(tmp_path / "photos" / "other.jpg").parent


def raw(path, scene="otter", taken=MOMENT, tags=()):
    """A DNG file whose preview shows the scene."""
    pytest.importorskip("rawpy")
    preview = np.asarray(Image.open(io.BytesIO(draw(scene))))
    dated = f'xmlns:e="http://ns.adobe.com/exif/1.0/" e:DateTimeOriginal="{taken}"' if taken else ""
    xmp = files.packet(attributes=dated, subject=tags)
    own = [(50706, "B", 4, (1, 4, 0, 0)), (700, "B", len(xmp), xmp)]
    mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    path.parent.mkdir(parents=True, exist_ok=True)
    with tifffile.TiffWriter(path) as dng:
        dng.write(preview, subfiletype=1, subifds=1, extratags=own, metadata=None)
        dng.write(np.zeros((256, 384), np.uint16), photometric="cfa", extratags=mosaic)
    return path


def keyworded(data, *tags):
    """The same pixels with keywords inside."""
    xmp = files.segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + files.packet(subject=tags))
    return data[:2] + xmp + data[2:]


def details_of(library, name):
    id = id_of(library, name)
    with library.catalog.reading() as connection:
        return details.load(connection, [id])[id]


def tag(library, name, word):
    Editor(library, None).tag([id_of(library, name)], add=[word])


def share(library, id):
    with library.catalog.writing() as connection:
        consent.share_photos(connection, [id], True, Urgency.WAITED_FOR)


def is_shared(library, id):
    with library.catalog.reading() as connection:
        return photos.load(connection, [id])[id].shared


def led(library, folder):
    """The name of each file that another may be shown for, and of that other."""
    candidates = (each for each in find(library, [folder]) if isinstance(each, Candidate))
    return {each.path.name: each.leaders[0].path.name for each in candidates if each.leaders}


@pytest.mark.parametrize(
    ("original", "shown"),
    [
        ("DSC_1.NEF", "dsc_1.jpg"),
        ("a.cr3", "a.HIF"),
        ("a.heic", "a.jpg"),
        ("a.cr2", "a.cr2.jpg"),
        ("RAW/a.arw", "a.jpg"),
        ("raw/a.arw", "JPG/a.jpg"),
        ("a.raf", "darktable_exported/a.jpg"),
        ("PXL_1.RAW-02.ORIGINAL.dng", "PXL_1.RAW-01.MP.COVER.jpg"),
        ("IMG_0731.HEIC", "IMG_E0731.HEIC"),
        ("a.jpg", "a-edited.jpg"),
        ("a.jpg", "a-modifié.jpg"),
        ("a.jpg", "a~2.jpg"),
        ("a.nef", "a-Enhanced-NR-Edit.tif"),
        ("a-Edit.tif", "a-Edit-2.tif"),
    ],
)
def test_names_that_may_be_one_shot(library, folder, original, shown):
    pytest.importorskip("rawpy")
    paths = [put(folder / name) for name in (original, shown, "a-2.jpg", "a(1).jpg", "2019/a.jpg")]
    assert led(library, folder) == {paths[0].name: paths[1].name}


def test_a_raw_file_and_its_jpeg_are_one_photo_with_the_words_of_both(either_library, folder):
    library, negative = either_library, raw(folder / "a.dng", tags=["Lutra"])
    save(folder / "a.jpg", "otter", tags=["Oskar"], taken=MOMENT)
    assert add(library, folder) == Tally(added=2, paired=1)
    assert found(library, "Lutra") == found(library, "Oskar") == ["a.jpg"]
    assert details_of(library, "a.jpg").alternates == (negative,)
    assert add(library, folder).unchanged == 3

    raw(negative, tags=["Fischotter"])
    add(library, folder)
    assert typed(library, id_of(library, "a.jpg")) == ["Fischotter", "Oskar"]
    add(library, moved := folder.rename(folder.with_name("moved")))
    assert found(library) == ["a.jpg", "other.jpg"]
    assert details_of(library, "a.jpg").alternates == (moved / "a.dng",)


@pytest.mark.parametrize(
    ("scene", "taken", "is_one"),
    [("otter", None, True), ("kite", None, False), ("otter", "2012-03-04 15:00:00", False)],
)
def test_a_name_alone_makes_no_pair(library, folder, scene, taken, is_one):
    raw(folder / "a.dng")
    save(folder / "a.jpg", scene, taken=taken)
    add(library, folder)
    assert ("a.dng" not in found(library)) == is_one
    assert len(found(library, "taken:2022")) == 1


def test_a_later_edit_takes_its_originals_tags_but_not_its_sharing(library, folder):
    original = save(folder / "IMG_0731.jpg", "boat", taken=MOMENT)
    add(library, folder)
    tag(library, "IMG_0731.jpg", "Regatta")
    share(library, id_of(library, "IMG_0731.jpg"))
    save(folder / "IMG_E0731.jpg", "boat", take=1, taken=MOMENT)
    add(library, folder)
    assert found(library, "Regatta") == ["IMG_E0731.jpg"]
    assert not is_shared(library, id_of(library, "IMG_E0731.jpg"))
    assert details_of(library, "IMG_E0731.jpg").for_others().alternates == ()

    shutil.copy(original, folder / "backup.jpg")
    add(library, folder)
    assert found(library) == ["IMG_E0731.jpg", "other.jpg"]


def test_the_original_is_shown_once_its_edit_is_deleted(library, folder):
    save(folder / "a.jpg", "boat", taken=MOMENT)
    edit = save(folder / "a-edited.jpg", "boat", take=1, taken=MOMENT)
    add(library, folder)
    tag(library, "a-edited.jpg", "Regatta")
    share(library, id := id_of(library, "a-edited.jpg"))
    edit.unlink()
    assert add(library, folder).missing == 0
    assert (id_of(library, "a.jpg"), is_shared(library, id)) == (id, False)
    assert details_of(library, "a.jpg").file_names == ("a.jpg",)

    save(edit, "boat", take=1, taken=MOMENT)
    add(library, folder)
    assert found(library, "Regatta") == ["a-edited.jpg"]
    (folder / "a.jpg").unlink()
    add(library, folder)
    assert details_of(library, "a-edited.jpg").alternates == ()


def test_a_file_is_not_hidden_behind_one_in_the_trash(library, folder):
    paths = [
        save(folder / name, "boat", take, taken=MOMENT)
        for take, name in enumerate(["a.jpg", "b.jpg"])
    ]
    add(library, folder)
    Editor(library, None).trash([id_of(library, "b.jpg")])
    paths[1].rename(folder / "a-edited.jpg")
    add(library, folder)
    assert found(library) == ["a.jpg", "other.jpg"]


@pytest.mark.parametrize(
    ("taken", "new_name", "scan_between"),
    [
        (MOMENT, "crossing.jpg", False),
        (None, "2021/2021-04-18 ferry.jpg", False),
        (None, "c.jpg", True),
    ],
)
def test_a_renamed_and_keyworded_file_stays_one_photo(
    library, folder, taken, new_name, scan_between
):
    takes = [draw("ferry", take, taken) for take in range(2)]
    old = [put(folder / f"{take}.jpg", keyworded(takes[take], "ferry", "sun")) for take in range(2)]
    add(library, folder)
    tag(library, "1.jpg", "Oma")
    share(library, id := id_of(library, "1.jpg"))
    for path in old:
        path.unlink()
    if scan_between:
        add(library, folder)
    new = put(folder / new_name, keyworded(takes[1], "ferry", "fog"))
    save(folder / "0 another take.jpg", "ferry", 2, taken=taken)
    assert add(library, folder).added == 1
    assert (id_of(library, new.name), typed(library, id)) == (id, ["Oma", "ferry", "fog"])
    assert is_shared(library, id)
    assert found(library, "is:missing") == ["0.jpg"]


@pytest.mark.parametrize("deleted", ["trip/a.jpg", "trip"])
def test_a_deleted_photo_is_missing_until_its_file_returns(either_library, folder, deleted):
    library = either_library
    save(folder / "trip" / "a.jpg")
    add(library, folder)
    tag(library, "a.jpg", "Oma")
    (folder / deleted).rename(aside := folder.with_name("aside"))
    assert [add(library, folder).missing for _ in range(2)] == [1, 0]
    assert (found(library), found(library, "is:missing")) == (["other.jpg"], ["a.jpg"])
    aside.rename(folder / deleted)
    add(library, folder)
    assert ("a.jpg" in found(library, "Oma"), found(library, "is:missing")) == (True, [])


@pytest.mark.parametrize("how", ["vanishes", "empty", "empty below", "link", "unmounted"])
def test_an_unplugged_drive_hides_nothing(library, folder, tmp_path, monkeypatch, how):
    drive = {"link": tmp_path / "drive", "vanishes": folder, "empty": folder}.get(
        how, folder / "drive"
    )
    save(drive / "2019" / "a.jpg")
    if how == "link":
        (folder / "drive").symlink_to(drive)
    if how == "unmounted":
        monkeypatch.setattr(os.path, "ismount", lambda path: path == drive and drive.exists())
    add(library, folder)
    drive.rename(tmp_path / "away")
    if how.startswith("empty"):
        drive.mkdir()
    add(library, folder)
    assert found(library) == ["a.jpg", "other.jpg"]


def test_a_photo_stays_while_a_copy_is_left_even_on_a_drive_that_is_away(library, folder, tmp_path):
    paths = [save(place / "a.jpg") for place in (folder / "Inbox", tmp_path / "drive")]
    add(library, folder, paths[1].parent)
    paths[1].parent.rename(tmp_path / "away")
    paths[0].unlink()
    add(library, folder)
    assert "a.jpg" in found(library)
    assert details_of(library, "a.jpg").folders == ()


def test_the_place_that_a_folder_was_moved_from_is_no_copy(library, folder):
    save(folder / "a.jpg")
    add(library, folder)
    add(library, moved := folder.rename(folder.with_name("moved")))
    (moved / "a.jpg").unlink()
    assert add(library, moved).missing == 1


def test_a_watched_folder_notes_a_deletion_but_takes_no_move_for_one(library, folder):
    paths = [save(folder / f"{name}.jpg") for name in "ab"]
    add(library, folder)
    watcher = Watcher(library, [folder], exclude=["c.*"])
    watcher.look()
    paths[0].rename(folder / "moved.jpg")
    paths[1].unlink()
    save(folder / "c.jpg")
    for expected in (["a.jpg", "b.jpg"], ["moved.jpg"]):
        watcher.look()
        finish_work(library)
        assert found(library) == [*expected, "other.jpg"]


def test_folders_below_the_outermost_added_one_name_a_photo(library, folder):
    path = save(folder / "2016" / "Drossmoor" / "a.jpg")
    for added, names in [(path.parent, ()), (folder, ("2016", "Drossmoor"))]:
        add(library, added)
        assert details_of(library, "a.jpg").folders == names
    label(path, ["sea"])
    add(library, path.parent)
    assert found(library, "Drossmoor") == ["a.jpg"]
    path.parent.rename(folder / "Quillmere")
    add(library, folder)
    assert details_of(library, "a.jpg").folders == ("Quillmere",)


def test_a_date_in_a_new_name_does_not_undo_a_manifests(library, folder):
    add(library, put(folder / "list.csv", "path,taken\nother.jpg,1987-06-05"))
    data = (folder / "other.jpg").read_bytes()
    (folder / "other.jpg").unlink()
    put(folder / "scan 2021-02-03.jpg", keyworded(data, "Oma"))
    add(library, folder)
    assert found(library, "taken:1987") == ["scan 2021-02-03.jpg"]


@pytest.mark.parametrize(
    ("listed", "day", "precision"),
    [
        ("2022", "2022-05-14", None),
        ("May 2022", "2022-05-14", None),
        ("1987", "1987-01-01", "year"),
        ("June 1987", "1987-06-01", "month"),
        ("06/1987", "1987-06-01", "month"),
        ("45123.0", "2023-07-16", None),
    ],
)
def test_a_manifests_year_or_month_says_no_more_than_it_knows(
    library, tmp_path, listed, day, precision
):
    save(tmp_path / "a.jpg", taken="2022:05:14 09:30:11")
    add(library, put(tmp_path / "list.csv", f"path,taken\na.jpg,\na.jpg,{listed}"))
    assert found(library, f"taken:{day}") == ["a.jpg"]
    assert details_of(library, "a.jpg").precision == precision


def test_a_manifests_date_can_become_vague(library, tmp_path):
    save(tmp_path / "a.jpg")
    for listed in ("1987-01-01", "1987"):
        add(library, put(tmp_path / "list.csv", f"path,taken\na.jpg,{listed}"))
    assert details_of(library, "a.jpg").precision == "year"


@pytest.mark.parametrize("mark", [{"trashed": True}, {"inTrash": "true"}])
def test_takeouts_deleted_photos_stay_out(library, folder, mark):
    for album, name, record in [("Roskakori", "a", mark), ("Trash", "b", {"trashed": False})]:
        path = save(folder / "Takeout" / "Google Fotos" / album / f"{name}.jpg")
        put(path.with_suffix(".jpg.json"), json.dumps(record | {"photoTakenTime": {}}))
    save(path.with_name("without a record.jpg"))
    assert add(library, folder).skipped == 2
    assert found(library) == ["b.jpg", "other.jpg"]


def test_photo_programs_previews_are_not_looked_at(library, folder):
    previews = [
        "Old.photolibrary/Previews/2013",
        "iPhoto Library/Data.noindex",
        "Work.aplibrary/Thumbnails",
        "Photos Library.photoslibrary/resources/derivatives",
        "Photos Library.photoslibrary/scopes/cloudsharing",
        "Catalog Previews.lrdata/0",
        "Shoot/CaptureOne/Cache",
        "Work.cocatalog/Cache",
        "iPod Photo Cache/F00",
        "tagged",
    ]
    originals = ["Old.photolibrary/Masters", "Work.cocatalog/Originals", "Previews", "Data/Cache"]
    for place in previews + originals:
        put(folder / place / "a.jpg")
    put(folder / "tagged" / "CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55")
    seen = [each.path.parent for each in find(library, [folder]) if isinstance(each, Candidate)]
    assert sorted(seen) == sorted([folder, *(folder / place for place in originals)])


@pytest.mark.parametrize(
    ("patterns", "skipped"),
    [
        (["exports"], ["2019/Exports", "Exports"]),
        (["/Exports"], ["Exports"]),
        (["**/2019/exports/**"], ["2019/Exports"]),
        (["*.png", "#old"], ["#old", "2019/b.PNG"]),
        (["a.*", "!Exports/a.jpg"], ["#old/a.jpg", "2019/Exports/a.jpg"]),
        (["{folder}/2019/*.png"], ["2019/b.PNG"]),
        (["photos/Exports/"], ["Exports"]),
        (["nothing", "hotos"], []),
    ],
)
def test_patterns_leave_files_out(library, folder, monkeypatch, patterns, skipped):
    for name in ("Exports/a.jpg", "2019/Exports/a.jpg", "2019/b.PNG", "#old/a.jpg"):
        put(folder / name)
    monkeypatch.chdir(folder.parent)
    seen = find(library, [folder], [each.format(folder=folder) for each in patterns])
    paths = [each.path for each in seen if isinstance(each, Skipped)]
    assert sorted(paths) == [folder / name for name in skipped]


def test_a_bad_pattern_is_refused(library, folder):
    with pytest.raises(Refused, match="--exclude"):
        Watcher(library, [folder], exclude=["!"])


def test_add_names_what_it_skipped_and_an_exclusion_hides_nothing(library, settings, folder):
    add(library, folder)
    put(folder / "clip\n.mp4", "x")
    command = ["add", str(folder), "--exclude", "other.*", "--list-skipped", "--no-wait"]
    result = CliRunner().invoke(main, command, env=environment(settings))
    assert result.stdout == f"{folder}/clip\\n.mp4: a video\n{folder}/other.jpg: excluded\n"
    assert result.stderr.endswith("0 added, 0 unchanged, 2 skipped, 0 failed\n")
    assert found(library) == ["other.jpg"]
