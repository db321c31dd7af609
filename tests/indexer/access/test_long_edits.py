"""Edits that outlast their request. The limits are lowered, so that a few photos are many."""

import random
import shutil
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import func, select

from indexer.access import editing
from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.monitoring import Monitor
from indexer.catalog import jobs, statements, tables, trash
from indexer.catalog.jobs import Stage, Urgency
from indexer.errors import NotFound, Unavailable
from indexer.library import Library
from indexer.operations.backups import back_up, restore
from indexer.operations.health import compare_index
from indexer.pipeline import editing as stage
from indexer.pipeline.waiting import finish_work
from indexer.pipeline.worker import Worker
from tests.scenes import add, found, id_of, save, typed, upload


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setattr(editing, "MAX_PHOTOS", 3)
    monkeypatch.setattr(stage, "PHOTOS_AT_ONCE", 2)


def dogs(library, owner=None, count=6):
    return [upload(library, owner, "dog", take, tags=["Rx"]) for take in range(count)]


def step(library):
    with library.catalog.writing() as connection:
        claim = jobs.claim(connection, Stage.EDIT, Urgency.WAITED_FOR, 1)
    if claim:
        stage.run(claim, library.catalog, library.files, library.index)
    return claim


def finish_edits(library):
    while step(library):
        pass


def tags(library, ids):
    return [" ".join(typed(library, id)) for id in ids]


def test_a_long_rename_is_left_to_the_workers_and_shows_as_it_goes(either_library):
    library, editor, ids = either_library, Editor(either_library, None), dogs(either_library)
    finish_work(library)
    edit = editor.rename("Rx", "Rex")
    assert (edit.photos, edit.pending, tags(library, ids)) == (6, 6, ["Rx"] * 6)
    assert Monitor(library, None).status().queue == {"edit": 1}
    Worker(library).step()
    assert editor.progress(edit.id) == replace(edit, pending=4)
    assert found(library, "Rex") == ["dog4.jpg", "dog5.jpg"]
    with Library(library.settings) as restarted:
        finish_work(restarted)
    assert (editor.progress(edit.id).pending, tags(library, ids)) == (0, ["Rex"] * 6)
    assert (Monitor(library, None).status().queue, compare_index(library)) == ({}, set())


@pytest.mark.parametrize("steps", [0, 1, 3])
def test_a_long_rename_is_undone_however_far_it_has_come(either_library, steps):
    library, editor, ids = either_library, Editor(either_library, None), dogs(either_library)
    edit = editor.rename("Rx", "Rex")
    for _ in range(steps):
        step(library)
    editor.undo(edit.id)
    assert editor.progress(edit.id) == replace(edit, undone=True)
    with pytest.raises(NotFound):
        editor.undo(edit.id)
    finish_edits(library)
    assert (editor.progress(edit.id).pending, tags(library, ids)) == (0, ["Rx"] * 6)


def test_a_short_edit_is_done_when_it_is_answered(library):
    editor, ids = Editor(library, None), dogs(library, count=3)
    assert editor.rename("Rx", "Rex").pending == 0
    assert tags(library, ids) == ["Rex"] * 3
    assert "edit" not in Monitor(library, None).status().queue


def test_a_short_edit_whose_request_dies_is_finished_by_a_worker(library, monkeypatch):
    ids = dogs(library, count=3)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(library.index, "show_now", lambda *_: sys.exit())
        Editor(library, None).tag(ids, add=["Rex"], remove=["Rx"])
    assert tags(library, ids) == ["Rx", "Rex", "Rex"]
    finish_edits(library)
    assert tags(library, ids) == ["Rex"] * 3


def test_a_photo_that_arrives_during_a_rename_keeps_what_was_typed(library):
    dogs(library)
    Editor(library, None).rename("Rx", "Rex")
    id = upload(library, None, "pharmacy", tags=["Rx"])
    finish_edits(library)
    assert typed(library, id) == ["Rx"]


def test_long_edits_take_turns_and_hold_up_no_upload(library):
    dogs(library, "ann"), dogs(library, "bob")
    finish_work(library)
    ann, bob = (Editor(library, owner).rename("Rx", "Rex").id for owner in ("ann", "bob"))
    assert [step(library).ids for _ in range(2)] == [[ann], [bob]]
    id, worker = upload(library, "cy", "cat"), Worker(library)
    while Browser(library, "cy").photo(id).state != "tagged":
        assert worker.step()
    assert Editor(library, "ann").progress(ann).pending == 4
    with pytest.raises(NotFound):
        Editor(library, "bob").progress(ann)


def test_uploads_that_never_let_up_do_not_starve_a_long_edit(library):
    editor, worker, ids = Editor(library, None), Worker(library), dogs(library)
    editor.rename("Rx", "Rex")
    for take in range(30):
        upload(library, None, "cat", take)
        worker.step()
    assert tags(library, ids) == ["Rex"] * 6


def test_a_backup_takes_an_unfinished_edit_along(settings, either_library, tmp_path):
    with Library(replace(settings, library=tmp_path / "first")) as first:
        ids, edit = dogs(first), Editor(first, None).rename("Rx", "Rex")
        step(first)
        back_up(first, tmp_path / "backup")
    restore(either_library, tmp_path / "backup")
    finish_edits(either_library)
    assert tags(either_library, ids) == ["Rex"] * 6
    Editor(either_library, None).undo(edit.id)
    finish_edits(either_library)
    assert tags(either_library, ids) == ["Rx"] * 6


def test_an_edit_expires_after_a_week_but_not_before_it_is_finished(library):
    editor, ids = Editor(library, None), dogs(library)
    done, unfinished = editor.tag(ids[:1], add=["Old"]), editor.rename("Rx", "Rex")
    with library.catalog.writing() as connection:
        connection.execute(tables.edits.update().values(made=tables.edits.c.made - 8 * 24 * 3600))
    with pytest.raises(NotFound):
        editor.undo(done.id)
    Worker(library).step()
    with library.catalog.reading() as connection:
        assert connection.scalars(select(tables.edits.c.id)).all() == [unfinished.id]
    assert editor.progress(unfinished.id).pending


def test_a_rename_made_by_the_first_release_can_be_undone(either_library, tmp_path):
    library, ann = either_library, Editor(either_library, "ann")
    shutil.unpack_archive(Path(__file__).parents[2] / "libraries/0001.zip", tmp_path / "stored")
    restore(library, tmp_path / "stored")
    ann.undo(2)
    assert typed(library, id_of(library, "a.jpg")) == ["Año", "Lisboa", "Oma", "Places", "Summer"]


def fill_trash(library):
    editor, ids = Editor(library, None), dogs(library)
    paths = [Browser(library, None).original(id).path for id in ids]
    editor.trash(ids[:3]), editor.trash(ids[3:5])
    return editor, ids, paths


def test_emptying_a_large_trash_erases_what_it_held_then(either_library):
    library = either_library
    editor, ids, paths = fill_trash(library)
    assert editor.empty_trash() == 5
    editor.trash(ids[5:])
    with pytest.raises(NotFound):
        editor.restore(ids[:1])
    assert upload(library, None, "dog", 1) == ids[1]
    finish_edits(library)
    assert [path.exists() for path in paths] == [False, True, False, False, False, True]
    assert [photo.id for photo in Browser(library, None).trash()] == ids[5:]


def test_emptying_the_trash_goes_on_after_a_failure_between_catalog_and_files(library, monkeypatch):
    editor, _, paths = fill_trash(library)
    finish_work(library)
    editor.empty_trash()

    def fail(*_):
        raise Unavailable

    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(library.files, "delete", fail)
        Worker(library).step()
    assert sum(path.exists() for path in paths) == 6
    finish_edits(library)
    assert (sum(path.exists() for path in paths), Browser(library, None).trash()) == (1, [])


def test_emptying_the_trash_erases_only_the_uploaded_copy_of_a_folders_photo(library, tmp_path):
    editor, id = Editor(library, None), upload(library, None, "dog")
    uploaded = Browser(library, None).original(id).path
    add(library, path := save(tmp_path / "dog.jpg"))
    editor.trash([id])
    assert editor.empty_trash() == 0
    editor.restore([id])
    assert (uploaded.exists(), Browser(library, None).original(id).path) == (False, path)


NAMES = ["Rex", "Bear", "Bela", "Bella"]


def random_edit(chance, made):
    """The name of a method and its arguments. Edits are numbered from 1, in order."""
    ids, (one, other) = chance.sample(range(1, 9), 2), chance.sample(NAMES, 2)
    return chance.choice(
        [("rename", {"old": one, "new": other})] * 3
        + [("tag", {"ids": ids, "add": [one], "remove": [other]})] * 2
        + [("undo", {"edit_id": made - chance.randrange(3)})] * 3
        + [("trash", {"ids": ids}), ("restore", {"ids": ids})]
    )


def contents(library):
    with library.catalog.reading() as connection:
        assert not connection.scalar(select(func.count()).select_from(tables.backlog))
        trashed = set(connection.scalars(trash.contents(None)))
        said = statements.combine(connection, range(1, 9))
        stored = statements.load(connection, range(1, 9))
        assert all(stored[id] == ({} if id in trashed else said[id]) for id in said)
        return said, trashed


@pytest.mark.parametrize("seed", range(2))
def test_edits_that_overlap_end_as_if_each_had_been_done_at_once(library, tmp_path, seed):
    chance, made = random.Random(seed), []
    with Library(replace(library.settings, library=tmp_path / "slow")) as slow:
        for take in range(8):
            names = chance.sample(NAMES, 2)
            for each in (library, slow):
                upload(each, None, "dog", take, tags=names)
        while len(made) < 30:
            method, arguments = edit = random_edit(chance, len(made))
            with suppress(NotFound):
                getattr(Editor(library, None), method)(**arguments)
                finish_edits(library)
                made.append(edit)
        for method, arguments in made:
            getattr(Editor(slow, None), method)(**arguments)
            if chance.random() < 0.4:
                step(slow)
        finish_edits(slow)
        assert contents(slow) == contents(library)
