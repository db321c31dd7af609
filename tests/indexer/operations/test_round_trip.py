"""Keywords keep their tree, and a person's latest word wins wherever they said it."""

import json
import random
import re
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.catalog import rankings
from indexer.catalog.jobs import Urgency
from indexer.errors import NotFound
from indexer.intake.adding import Intake, find
from indexer.library import Library
from indexer.operations.exporting import export
from tagger.ranking import RankedTag
from tagrank._cli import main
from tests.conftest import environment
from tests.indexer.operations.other_programs import SUGGESTIONS, running_exiftool
from tests.scenes import draw, found, save, sidecar, typed

DOCS = Path(__file__).parents[3] / "docs/keywords.md"
BLUME, PFERD = "Natur|Pflanzen|Blume", "Natur|Tiere|Pferd"


@pytest.fixture(scope="module")
def programs():
    with running_exiftool() as programs:
        yield programs


class Archive:
    """A folder with a.jpg, and its library. Nothing is tagged by the machine."""

    def __init__(self, library, folder):
        self.library, self.editor = library, Editor(library, None)
        self.photo = save(folder / "a.jpg", taken="2020-05-01 12:00:00")
        self.sidecar = sidecar(self.photo)

    def add(self, *paths):
        intake = Intake(self.library)
        intake.register(intake.select_changed(find(self.library, paths or [self.photo.parent])))
        [self.id] = [e.tagged.photo.id for e in export(self.library) if e.files[0].name != "b.jpg"]

    def export(self, *options, status=0):
        settings = environment(self.library.settings)
        arguments = ["export", "--format=xmp", *options]
        result = CliRunner().invoke(main, arguments, env=settings, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def guess(self, *keys):
        """As the tagger would: it guesses nothing that was typed or removed."""
        with self.library.catalog.writing() as connection:
            ranking = rankings.load(connection, [self.id]).get(self.id, rankings.EMPTY)
            for tag in ranking.tags:
                ranking = ranking.moved(tag._replace(confidence=0))
            for key in set(keys) - {name.lower() for name in self.removed}:
                ranking = ranking.moved(RankedTag(key, 0.9, "visual"))
            rankings.store(connection, {self.id: rankings.pack(ranking)}, Urgency.IMPORT)

    @property
    def typed(self):
        return typed(self.library, self.id)

    @property
    def removed(self):
        return Browser(self.library, None).photo(self.id).removed


@pytest.fixture
def archive(library, tmp_path):
    return Archive(library, tmp_path / "photos")


@pytest.fixture
def tree(archive, programs):
    """a.jpg has Blume, and b.jpg has Pferd, as Lightroom saves them."""
    programs.lightroom(archive.photo, [BLUME])
    programs.lightroom(save(archive.photo.with_name("b.jpg")), [PFERD])
    archive.add()
    return archive


@pytest.mark.parametrize(
    ("old", "new", "path"),
    [
        ("Blume", "Blüte", "Natur|Pflanzen|Blüte"),
        ("Blume", "BLUME", "Natur|Pflanzen|BLUME"),
        ("Pflanzen", "Flora", "Natur|Flora|Blume"),
        ("Natur", "Draußen", "Draußen|Pflanzen|Blume"),
        ("Blume", "Pferd", PFERD),
        ("Pflanzen", "Tiere", "Natur|Tiere|Blume"),
        ("Pflanzen", "Garten|Beet", "Garten|Beet|Blume"),
    ],
)
def test_a_renamed_keyword_stays_in_its_tree(tree, programs, old, new, path):
    tree.export()
    edit = tree.editor.rename(old, new)
    for expected in (path, BLUME):
        tree.export()
        tree.add()
        assert programs.own(tree.sidecar) == programs.own(tree.sidecar, "TagsList") == [expected]
        assert programs.listed(tree.sidecar, "Subject") == expected.split("|")[-1:]
        assert tree.typed == sorted(expected.split("|"))
        with suppress(NotFound):
            tree.editor.undo(edit.id)


def test_an_added_keyword_takes_its_known_place_or_the_typed_one(tree, programs):
    tree.editor.tag([tree.id], add=["pferd", "Natur | Himmel|Regenbogen", "Oma"])
    tree.library.index.rebuild()
    for query in ("Regenbogen", "Himmel", "Natur|Himmel|Regenbogen"):
        assert found(tree.library, query) == ["a.jpg"]
    assert found(tree.library, "Tiere") == ["a.jpg", "b.jpg"]
    tree.export()
    assert programs.own(tree.sidecar) == ["Natur|Himmel|Regenbogen", BLUME, PFERD, "Oma"]
    assert programs.listed(tree.sidecar, "Subject") == ["Blume", "Oma", "Pferd", "Regenbogen"]


def test_a_rejected_keyword_leaves_no_parent_behind(archive, programs):
    programs.lightroom(archive.sidecar, [BLUME, "Oma"])
    archive.add()
    archive.editor.tag([archive.id], remove=["Blume"])
    archive.export()
    assert archive.typed == programs.own(archive.sidecar) == ["Oma"]
    assert programs.listed(archive.sidecar, "Subject") == ["Oma"]


@pytest.mark.parametrize("changed", ["Natur|Pflanzen|Rose", "Garten|Blume"])
@pytest.mark.parametrize("added_again", [True, False])
def test_our_own_sidecar_revives_nothing(tree, programs, changed, added_again):
    tree.export()
    programs.lightroom(tree.photo, [changed])
    if added_again:
        tree.add()
    tree.export()
    assert tree.typed == sorted(changed.split("|"))
    assert programs.own(tree.sidecar) == programs.own(tree.sidecar, "TagsList") == [changed]
    assert tree.removed == []


def test_a_rejected_keyword_that_is_typed_again_stays(tree, programs, settings, tmp_path):
    tree.editor.tag([tree.id], remove=["Blume"])
    tree.export()
    programs.digikam(tree.sidecar, [BLUME])
    with Library(replace(settings, library=tmp_path / "new")) as new:
        (other := Archive(new, tmp_path / "elsewhere")).add(tree.photo)
        assert ("Blume" in other.typed, other.removed) == (True, [])
    tree.export()
    assert ("Blume" in tree.typed, tree.removed) == (True, [])
    assert programs.own(tree.sidecar) == [BLUME]
    assert programs.listed(tree.sidecar, "Removed") == []


def test_a_later_word_in_tagrank_wins_over_a_file_that_is_read_after_it(tree, programs):
    programs.lightroom(tree.photo, ["Oma"])
    tree.editor.tag([tree.id], add=["Blume"], remove=["Oma"])
    tree.add()
    assert ("Blume" in tree.typed, tree.removed) == (True, ["Oma"])


def test_moving_a_rejected_keyword_or_copying_it_is_not_typing_it(tree, programs):
    tree.editor.tag([tree.id], remove=["Blume"])
    programs.lightroom(tree.photo, ["Garten|Blume"])
    tree.add()
    programs.digikam(tree.sidecar, ["Garten|Blume", "Oma"])
    tree.add()
    assert (tree.typed, tree.removed) == (["Oma"], ["Blume"])


@pytest.mark.parametrize("program", ["lightroom", "digikam"])
@pytest.mark.parametrize(
    ("left", "accepted", "removed", "suggested"),
    [
        (["sea", "sky"], [], ["boat"], ["sea", "sky"]),
        (["sea", "sky"], ["boat"], [], ["sea", "sky"]),
        ([], [], [], []),
    ],
    ids=["deleted", "accepted", "all cleared"],
)
def test_a_suggestion_that_is_deleted_does_not_return(
    tree, programs, program, left, accepted, removed, suggested
):
    tree.guess("boat", "sea", "sky")
    tree.export()
    kept = [f"{SUGGESTIONS}|{name}" for name in left]
    getattr(programs, program)(tree.sidecar, [BLUME, *accepted, *kept])
    tree.add()
    tree.guess("boat", "sea", "sky")
    tree.export()
    assert (tree.typed, tree.removed) == (["Blume", "Natur", "Pflanzen", *accepted], removed)
    paths = sorted([BLUME, *accepted, *(f"{SUGGESTIONS}|{name}" for name in suggested)])
    assert programs.listed(tree.sidecar) == paths
    assert {"sea", "sky", SUGGESTIONS}.isdisjoint(programs.listed(tree.sidecar, "Subject"))


def test_one_suggestion_typed_as_a_plain_keyword_is_accepted(tree, programs):
    tree.guess("sea", "sky")
    tree.export()
    programs.exiftool("-overwrite_original", "-XMP-dc:Subject+=sky", tree.sidecar)
    tree.add()
    assert tree.typed == ["Blume", "Natur", "Pflanzen", "sky"]


def test_suggestions_that_an_export_replaced_are_no_rejections(tree, monkeypatch):
    tree.guess("boat", "sea", "sky")
    tree.export()
    tree.guess("sea", "sky")
    tree.export()
    tree.add()
    tree.guess("sky")
    with monkeypatch.context() as patch:
        patch.setattr(Library, "is_writable", lambda _: False)
        assert "1 updated" in tree.export().stderr
    tree.add()
    assert tree.removed == []


def test_a_library_that_cannot_take_in_a_change_leaves_that_sidecar_alone(
    tree, programs, monkeypatch
):
    tree.export()
    programs.digikam(tree.sidecar, ["Oma"])
    monkeypatch.setattr(Library, "is_writable", lambda _: False)
    assert "have changed since they were read" in tree.export(status=1).stderr
    assert programs.own(tree.sidecar) == ["Oma"]


def test_losing_a_sidecar_or_all_metadata_is_nobodys_word(tree, programs):
    tree.editor.tag([tree.id], add=["Oma"])
    tree.export()
    tree.add()
    tree.sidecar.unlink()
    tree.export()
    assert programs.own(tree.sidecar) == [BLUME, "Oma"]
    tree.photo.write_bytes(draw("a"))
    tree.export()
    assert programs.own(tree.sidecar) == [BLUME, "Oma"]


def test_a_keyword_that_is_changed_as_the_files_are_renamed_is_gone(tree, programs):
    tree.export()
    programs.digikam(tree.sidecar, ["Oma"])
    tree.photo = tree.photo.rename(tree.photo.with_name("c.jpg"))
    tree.sidecar.rename(sidecar(tree.photo))
    tree.add()
    assert tree.typed == ["Oma"]


def test_a_keyword_deleted_in_a_file_yields_to_a_later_manifest(tree, programs, tmp_path):
    programs.lightroom(tree.photo, [])
    tree.add()
    assert tree.typed == []
    (manifest := tmp_path / "list.csv").write_text(f"path,tags\n{tree.photo},Blume")
    tree.add(manifest)
    assert tree.typed == ["Blume"]


def test_json_lines_restore_the_tree_as_it_was_edited(tree, programs, settings, tmp_path):
    tree.editor.rename("Pflanzen", "Flora")
    tree.editor.tag([tree.id], add=["Pferd"])
    (manifest := tmp_path / "all.jsonl").write_text(tree.export("--format=jsonl").stdout)
    with Library(replace(settings, library=tmp_path / "new")) as new:
        (other := Archive(new, tmp_path / "elsewhere")).add(manifest)
        other.export()
        assert other.typed == tree.typed
    assert programs.own(tree.sidecar) == ["Natur|Flora|Blume", PFERD]
    assert json.loads(manifest.read_text().splitlines()[0])["dropped"] == ["Pflanzen"]


def test_both_files_of_a_pair_are_listed_and_follow_each_other(archive, programs):
    edit = save(archive.photo.with_name("a-edited.jpg"), "a", 1, taken="2020-05-01 12:00:00")
    programs.lightroom(archive.photo, [BLUME])
    archive.add()
    rows = map(json.loads, archive.export("--format=jsonl").stdout.splitlines())
    assert [(row["id"], row["path"], row["alternate_of"]) for row in rows] == [
        (archive.id, str(edit), None),
        (archive.id, str(archive.photo), str(edit)),
    ]
    archive.export()
    assert programs.own(archive.sidecar) == programs.own(sidecar(edit)) == [BLUME]
    programs.digikam(sidecar(edit), [PFERD])
    archive.export()
    assert programs.own(archive.sidecar) == programs.own(sidecar(edit)) == [PFERD]


def test_the_documented_command_puts_the_keywords_where_lightroom_looks(tree, programs):
    tree.editor.rename("Blume", "Rose")
    assert "Lightroom will not read 2 sidecars" in tree.export().stderr
    [command] = re.findall(r"exiftool (-tags.*) FOLDER", DOCS.read_text(encoding="utf-8"))
    programs.exiftool(*command.split(), tree.photo.parent)
    tree.add()
    assert programs.own(tree.photo) == ["Natur|Pflanzen|Rose"]
    assert tree.typed == ["Natur", "Pflanzen", "Rose"]


NAMES = ["Blume", "Pferd", "Oma", "Köln", "Rex"]
PARENTS = ["", "Orte|", "Natur|Tiere|"]


class Person:
    """Edits a.jpg's keywords at random, and remembers their latest word on each."""

    def __init__(self, archive, programs, seed):
        self.archive, self.programs, self.chance = archive, programs, random.Random(seed)
        # The path of each name.
        self.wanted = {}
        # The files that were saved since Tagrank last read them.
        self.unread = set()

    def in_tagrank(self):
        name, other = self.chance.sample(NAMES, 2)
        editor, ids = self.archive.editor, [self.archive.id]
        action = self.chance.choice(["add", "remove", "rename", "undo"])
        if action != "remove" and (action != "add" or name in self.wanted):
            self.read()
        if action == "add" and name not in self.wanted and name not in self.archive.typed:
            self.wanted[name] = self.chance.choice(PARENTS[1:]) + name
            editor.tag(ids, add=[self.wanted[name]])
        elif action == "remove":
            editor.tag(ids, remove=[name])
            self.wanted.pop(name, None)
        elif action == "rename" and name in self.wanted:
            if other not in [*self.wanted, *self.archive.removed]:
                editor.rename(name, other)
                self.wanted[other] = self.wanted.pop(name).replace(name, other)
        elif action == "undo":
            edit = editor.tag(ids, remove=[name], add=["Irrtum"])
            self.archive.export()
            editor.undo(edit.id)
        # A file's time may lag the clock by a tick.
        time.sleep(0.02)

    def elsewhere(self):
        archive, programs = self.archive, self.programs
        file = self.chance.choice([archive.photo, archive.sidecar])
        if not file.exists():
            return
        # A file has one time, so two saves around a word in Tagrank could not be told apart.
        if file in self.unread:
            self.read()
        name = self.chance.choice(NAMES)
        path = self.chance.choice(PARENTS) + name
        paths = {path.split("|")[-1]: path for path in programs.own(file)}
        if name not in paths or (name in self.wanted and paths[name] != path):
            paths[name] = self.wanted[name] = path
        else:
            del paths[name]
            self.wanted.pop(name, None)
        is_lightroom = file == archive.photo or self.chance.random() < 0.5
        (programs.lightroom if is_lightroom else programs.digikam)(file, list(paths.values()))
        self.unread.add(file)

    def read(self):
        self.archive.add()
        self.unread.clear()
        self._check()

    def export(self):
        self.archive.export()
        self.unread.clear()
        self._check()
        for tag in ("HierarchicalSubject", "TagsList") if self.archive.sidecar.exists() else ():
            assert self.programs.own(self.archive.sidecar, tag) == sorted(self.wanted.values())

    def _check(self):
        names = {name for path in self.wanted.values() for name in path.split("|")}
        assert self.archive.typed == sorted(names)


@pytest.mark.parametrize("seed", [0, 6, 10])
def test_the_latest_word_wins_in_any_sequence_of_edits(archive, programs, seed):
    archive.add()
    person = Person(archive, programs, seed)
    steps = [person.in_tagrank, person.elsewhere] * 2 + [person.read, person.export]
    for _ in range(40):
        person.chance.choice(steps)()
    person.export()
    person.read()
