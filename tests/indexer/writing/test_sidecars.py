import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.reading.keywords import clean
from indexer.reading.records import Keyword
from indexer.writing import sidecars
from indexer.writing.packets import Tags
from indexer.writing.sidecars import UnwritableSidecar, sidecars_for
from tests.indexer.reading.files import exiftool, jpeg, packet, put, read, tags

ROME = Keyword("Rome", ("Places", "Italy"))
DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'


@pytest.fixture
def photo(tmp_path):
    return put(tmp_path / "a.jpg")


def write_sidecar(photo, *tags, dry_run=False, naming="auto"):
    [sidecar] = sidecars_for(photo, naming)
    return sidecars.write_sidecar(photo, sidecar, Tags(*tags), dry_run=dry_run)


def seen_by_exiftool(path):
    seen = json.loads(exiftool("-json", "-struct", "-XMP:all", "-Warning", "-validate", path))[0]
    return {name: seen[name] for name in seen.keys() - {"SourceFile", "XMPToolkit", "Exported"}}


def test_exiftool_reads_a_new_sidecar_and_the_photo_is_untouched(photo):
    before = photo.stat()
    outcome = write_sidecar(photo, [ROME, Keyword("<猫> & co")], ["sky", "rome", "cat"], ["cats"])
    assert outcome[:2] == (photo.with_name("a.jpg.xmp"), "created")
    assert seen_by_exiftool(outcome.path) == {
        "Subject": ["Rome", "<猫> & co"],
        "HierarchicalSubject": ["Places|Italy|Rome", "<猫> & co", "Tagrank suggestions|sky"],
        "TagsList": ["Places/Italy/Rome", "<猫> & co", "Tagrank suggestions/sky"],
        "Removed": ["cats"],
        "Validate": "OK",
    }
    assert (photo.read_bytes(), photo.stat().st_ctime_ns) == (jpeg(), before.st_ctime_ns)
    assert sorted(os.listdir(photo.parent)) == ["a.jpg", "a.jpg.xmp"]  # noqa: PTH208


def test_everything_else_in_a_sidecar_is_kept(photo):
    history = '<!-- mine --><dt:history><rdf:Seq><rdf:li dt:op="exposure"/></rdf:Seq></dt:history>'
    attributes = 'xmlns:dt="http://darktable.sf.net/" dt:xmp_version="5"'
    lists = {
        "subject": ["oak", "cat"],
        "lightroom": ["darktable|format|jpg"],
        "windows": ["Pets/cat"],
    }
    sidecar = put(photo.with_name("a.xmp"), packet(history, attributes, **lists))
    sidecar.chmod(0o640)
    assert write_sidecar(photo, [Keyword("Oma")], [], [], ["cat"])[:2] == (sidecar, "updated")
    assert history in sidecar.read_text() and sidecar.stat().st_mode & 0o777 == 0o640
    seen = seen_by_exiftool(sidecar)
    assert seen["Xmp_version"] == 5
    assert seen["Subject"] == seen["TagsList"] == seen["LastKeywordXMP"] == ["oak", "Oma"]
    assert seen["HierarchicalSubject"] == ["darktable|format|jpg", "oak", "Oma"]
    assert (tags(read(photo)), read(photo).removed) == (["Oma", "oak"], ())


NAMES = st.text("ab /|,;&<é猫", min_size=1, max_size=5).map(clean).filter(bool)


@given(st.lists(NAMES, max_size=4, unique=True), st.lists(NAMES, max_size=4))
def test_a_reimport_finds_exactly_the_typed_tags(tmp_path_factory, typed, machine):
    photo = put(tmp_path_factory.mktemp("photo") / "a.jpg")
    arguments = photo, [Keyword(name) for name in typed], machine, []
    write_sidecar(*arguments)
    assert tags(read(photo)) == sorted(typed)
    assert write_sidecar(*arguments).change == "unchanged"


def test_machine_tags_stay_marked_when_another_tool_flattens_them(photo):
    flat, marked = ["Tagrank suggestions", "sky", "oak"], ["Tagrank suggestions|sky", "oak"]
    sidecar = put(photo.with_name("a.xmp"), packet(subject=flat, lightroom=marked))
    assert tags(read(photo)) == ["oak"]
    write_sidecar(photo, [], ["sea"], [])
    assert tags(read(photo)) == ["oak"]
    assert "sky" not in sidecar.read_text()


def test_later_exports_follow_the_owner(photo):
    write_sidecar(photo, [ROME], ["sky", "sea"], ["cat"])
    assert read(photo).removed == ("cat",)
    sidecar = write_sidecar(photo, [Keyword("sky"), Keyword("cat")], [], ["Rome"]).path
    assert (tags(read(photo)), read(photo).removed) == (["cat", "sky"], ("Rome",))
    assert "suggestions" not in sidecar.read_text()


@pytest.mark.parametrize(
    "existing",
    [
        packet(attributes=f'{DC} dc:subject="été"'),
        packet(f"<dc:subject {DC}>été</dc:subject>"),
        packet(subject=["été"]).decode().encode("utf-16"),
        b"\xef\xbb\xbf<?xml version='1.0'?>" + packet(subject=["été"]),
        b"\n<?xml version='1.0'?>" + packet(subject=["été"]) + b"\0\0",
    ],
    ids=range(5),
)
def test_any_form_of_a_sidecar_can_be_added_to(photo, existing):
    put(photo.with_name("a.xmp"), existing)
    write_sidecar(photo, [Keyword("猫")], [], [])
    assert tags(read(photo)) == ["été", "猫"]


@pytest.mark.parametrize(
    ("name", "beside", "naming", "expected"),
    [
        ("a.jpg", ["a.XMP"], "auto", ["a.XMP"]),
        ("a.jpg", ["a.xmp", "a.jpg.xmp"], "auto", ["a.jpg.xmp", "a.xmp"]),
        ("a.jpg", ["a.xmp", "a.NEF"], "auto", ["a.jpg.xmp"]),
        ("a.NEF", ["a.jpg"], "auto", ["a.xmp"]),
        ("a.NEF", ["a.dng"], "auto", ["a.xmp"]),
        ("a.NEF", ["a.cr2"], "auto", ["a.NEF.xmp"]),
        ("a.dng", [], "auto", ["a.dng.xmp"]),
        ("a.NEF", ["a.xmp"], "full", ["a.NEF.xmp", "a.xmp"]),
        ("a.jpg", ["a.mov"], "stem", ["a.xmp"]),
    ],
)
def test_naming(tmp_path, name, beside, naming, expected):
    for each in (name, *beside):
        put(tmp_path / each, packet())
    assert [each.name for each in sidecars_for(tmp_path / name, naming)] == expected


def test_a_sidecar_that_names_another_kind_of_file_is_not_the_photos(photo):
    namespace = 'xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/"'
    other = packet(attributes=f'{namespace} photoshop:SidecarForExtension="CR2"')
    put(photo.with_name("a.xmp"), other)
    assert sidecars_for(photo) == [photo.with_name("a.jpg.xmp")]


def test_a_second_sidecar_starts_as_a_copy_of_the_first_that_it_would_hide(photo):
    put(photo.with_name("a.jpg.xmp"), packet("<!-- edits -->", subject=["oak"]))
    short, _ = sidecars_for(photo, "stem")
    assert sidecars.write_sidecar(photo, short, Tags([ROME])).change == "created"
    assert "<!-- edits -->" in short.read_text()
    assert seen_by_exiftool(short)["Subject"] == ["oak", "Rome"]


def test_two_photos_never_write_one_sidecar(photo):
    put(photo.with_name("a.png"))
    with pytest.raises(UnwritableSidecar, match=r"also be the sidecar of a\.png"):
        write_sidecar(photo, [ROME], [], [], naming="stem")


def test_a_dry_run_and_a_photo_without_tags_write_nothing(photo):
    assert write_sidecar(photo, [ROME], [], [], dry_run=True).change == "created"
    assert write_sidecar(photo, [], [], []).change == "unchanged"
    assert list(photo.parent.iterdir()) == [photo]


@pytest.mark.parametrize(
    ("existing", "mode", "cause"),
    [
        (packet()[:-9], 0o644, "not well-formed"),
        (b"<a/>", 0o644, "not XMP"),
        (packet(), 0o444, "read-only"),
    ],
    ids=range(3),
)
def test_a_damaged_or_protected_sidecar_is_left_alone(photo, existing, mode, cause):
    sidecar = put(photo.with_name("a.xmp"), existing)
    sidecar.chmod(mode)
    with pytest.raises(UnwritableSidecar, match=cause):
        write_sidecar(photo, [ROME], [], [])
    assert sidecar.read_bytes() == existing


def test_a_failed_write_leaves_the_old_sidecar(photo, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    sidecar = put(photo.with_name("a.xmp"), packet())
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(UnwritableSidecar, match="No space left"):
        write_sidecar(photo, [ROME], [], [])
    assert sidecar.read_bytes() == packet()
    assert set(photo.parent.iterdir()) == {photo, sidecar}


def test_a_linked_sidecar_stays_a_link(photo):
    target = put(photo.parent / "elsewhere" / "a.xmp", packet())
    photo.with_name("a.xmp").symlink_to(target)
    assert write_sidecar(photo, [ROME], [], []).path.is_symlink()
    assert "Rome" in target.read_text()


def test_an_unplugged_drive_gets_no_folders(tmp_path):
    with pytest.raises(UnwritableSidecar, match="missing"):
        write_sidecar(tmp_path / "drive" / "a.jpg", [ROME], [], [])
    assert not (tmp_path / "drive").exists()
