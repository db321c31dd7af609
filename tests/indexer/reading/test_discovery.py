import os
import subprocess
import sys
from pathlib import Path

import pytest

from indexer.reading import formats
from indexer.reading.discovery import discover, survey
from indexer.reading.records import Candidate, Inventory, Problem, Skipped
from tests.indexer.reading.files import found, messages, packet, put


def names(root, kind=Candidate):
    return [each.path.relative_to(root).as_posix() for each in found(root, kind=kind)]


def test_a_folder_yields_its_photos_and_counts_the_rest(tmp_path):
    photos = ["A.JPG", "no suffix", "odd.photo", "2019/b.heic"]
    others = ["clip.MOV", "clip.THM", "A.JPG_original", "c.jpg.part", "list.csv"]
    unseen = [".a.jpg", "._A.JPG", ".cache/a.jpg", "@eaDir/A.JPG/a.jpg", "#recycle/a.jpg"]
    unseen += ["$RECYCLE.BIN/a.jpg", "Catalog Previews.lrdata/a.jpg", "Thumbs.db", "A.xmp"]
    for name in photos + others + unseen:
        put(tmp_path / name)
    put(tmp_path / "README", "text")
    assert names(tmp_path) == photos
    assert sorted(names(tmp_path, Skipped)) == sorted([*others, "README"])
    assert messages(tmp_path) == []


def test_links_are_followed_once_and_never_upward(tmp_path):
    root = tmp_path / "home" / "photos"
    for path in (root / "z" / "a.jpg", tmp_path / "drive" / "b.jpg", root.parent / "private.jpg"):
        put(path)
    links = {"alias": "z", "z/loop": "..", "up": "..", "self": "self", "more": tmp_path / "drive"}
    for name, target in (links | {"more/back": root, "gone.jpg": "nowhere"}).items():
        (root / name).symlink_to(target)
    assert names(root) == ["z/a.jpg", "more/b.jpg"]
    assert names(root, Problem) == ["gone.jpg"]


def test_a_file_is_found_once_however_it_is_named(tmp_path, monkeypatch):
    path = put(tmp_path / "sub" / "a.jpg")
    monkeypatch.chdir(path.parent)
    spellings = [Path("a.jpg"), Path("../sub/a.jpg"), Path(), tmp_path]
    assert [each.path for each in found(*spellings)] == [path]


def test_an_excluded_folder_is_not_entered(tmp_path):
    put(tmp_path / "library" / "thumbnail.jpg")
    (tmp_path / "alias").symlink_to("library")
    seen = survey([tmp_path], [tmp_path / "library", tmp_path / "missing"])
    assert [each for each in seen if not isinstance(each, Inventory)] == []


def test_what_the_shell_expands_a_star_to(tmp_path):
    for name in ("a.jpg", "a.xmp", "b.mp4"):
        put(tmp_path / name)
    put(tmp_path / "a.jpg.json", '{"photoTakenTime": {}}')
    photo, video = discover(sorted(tmp_path.iterdir()))
    assert [each.name for each in photo.companions] == ["a.xmp", "a.jpg.json"]
    assert video == Skipped(tmp_path / "b.mp4", "a video")


def test_what_cannot_be_added_is_named(tmp_path):
    paths = [tmp_path / "gone", put(tmp_path / "list.xlsx"), put(tmp_path / "takeout.zip")]
    missing, workbook, archive = messages(*paths)
    assert "No such file" in missing
    assert "save it as CSV" in workbook
    assert "unpack it" in archive


def test_raw_files_without_the_extra_get_one_notice(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "reads_raw", lambda: False)
    put(tmp_path / "a.NEF")
    put(tmp_path / "b.cr3")
    assert names(tmp_path, Skipped) == ["a.NEF", "b.cr3"]
    (notice,) = messages(tmp_path)
    assert "raw extra" in notice


@pytest.mark.parametrize(
    ("photo", "beside", "expected"),
    [
        ("a.jpg", ["a.xmp", "a.jpg.xmp", "ab.xmp", "a.png.xmp"], ["a.jpg.xmp", "a.xmp"]),
        ("A.JPG", ["a.jpg.XMP"], ["a.jpg.XMP"]),
        ("a.b.jpg", ["a.xmp", "a.b.xmp"], ["a.b.xmp"]),
        ("caf\u00e9.jpg", ["cafe\u0301.xmp"], ["cafe\u0301.xmp"]),
        ("a.jpg", ["A.png", "A.xmp"], []),
    ],
)
def test_sidecars_under_either_naming(tmp_path, photo, beside, expected):
    for name in beside:
        put(tmp_path / name)
    (candidate,) = found(put(tmp_path / photo))
    assert [each.name for each in candidate.companions] == expected


def test_the_signature_changes_with_the_file_and_its_sidecar_only(tmp_path):
    path, seen = put(tmp_path / "a.jpg"), []

    def is_new():
        seen.append(found(path)[0].signature)
        return seen[-1] not in seen[:-1]

    assert is_new()
    put(tmp_path / "b.xmp")
    assert not is_new()
    sidecar = put(tmp_path / "a.xmp", packet(subject=["cat"]))
    assert is_new()
    before = sidecar.stat()
    while sidecar.stat().st_ctime_ns == before.st_ctime_ns:
        os.utime(put(sidecar, packet(subject=["dog"])), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert is_new()
    put(path, b"edited")
    assert is_new()


def test_looking_through_a_folder_loads_no_decoder():
    code = "import sys, indexer.reading.discovery; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "indexer.reading.discovery" in loaded
    assert {"PIL", "numpy", "lxml", "ftfy", "pyvips"}.isdisjoint(loaded)
