"""Files that fail or are damaged: how they are named, tried again and dismissed."""

import io
from dataclasses import replace

import pytest
from sqlalchemy import select

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.monitoring import Monitor
from indexer.access.uploading import Uploader
from indexer.accounts import Accounts
from indexer.catalog import jobs, tables
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.errors import NotFound
from indexer.library import Library
from indexer.pipeline import encoding
from indexer.pipeline.waiting import finish_work
from tests.indexer.reading.files import encoded, put
from tests.indexer.sharing.seeing import PASSWORD
from tests.scenes import add, draw, found, id_of, save, typed
from tests.tagger.encoders.tiny import write_model

WHOLE = encoded("PNG")
# The first fails when it is read, the second when it is decoded, and the third gets in.
HEADLESS, UNDECODABLE, CUT = WHOLE[:20], WHOLE[:-60], draw("dog")[:1500]


def failing(library, viewer=None):
    status = Monitor(library, viewer).status()
    assert status.failed == len(status.failures)
    return sorted(each.file.rpartition("/")[2] for each in status.failures)


def upload_undecodable(library, viewer=None):
    id = Uploader(library, viewer).add(io.BytesIO(UNDECODABLE), "holiday.png").photo.id
    finish_work(library)
    return id


@pytest.mark.parametrize("viewer", [None, "me"])
def test_an_upload_fails_under_its_own_name(library, viewer):
    upload_undecodable(library)
    [failure] = Monitor(library, viewer).status().failures
    assert (failure.file, failure.cause) == ("holiday.png", "a damaged PNG file: it is cut short")


def test_add_names_its_file_and_not_an_upload_of_the_same_bytes(library, tmp_path):
    upload_undecodable(library)
    path = put(tmp_path / "a.png", UNDECODABLE)
    assert [each.path for each in add(library, path).failed] == [path]


@pytest.mark.parametrize("deleted_first", [True, False])
def test_retrying_a_file_that_was_deleted_adds_no_photo(either_library, tmp_path, deleted_first):
    library, path = either_library, put(tmp_path / "photos/a.png", UNDECODABLE)
    add(library, path)
    steps = [path.unlink, Monitor(library, None).retry]
    for step in steps if deleted_first else reversed(steps):
        step()
    finish_work(library)
    assert (found(library), Monitor(library, None).status().photos) == ([], 0)
    assert failing(library) == ([] if deleted_first else ["a.png"])


def test_a_mended_file_gets_in_with_its_keywords(library, tmp_path):
    path = put(save(tmp_path / "photos/a.png", tags=["Oma"]), UNDECODABLE)
    add(library, path)
    add(library, put(path, WHOLE))
    assert (found(library, "Oma"), failing(library)) == (["a.png"], [])
    assert typed(library, id_of(library, "a.png")) == ["Oma"]


def test_a_dismissed_failure_stays_away_until_it_is_a_new_one(either_library, tmp_path):
    library, monitor, folder = either_library, Monitor(either_library, None), tmp_path / "photos"
    paths = [put(folder / "a.png", HEADLESS), put(folder / "b.png", UNDECODABLE)]
    given = [folder, put(tmp_path / "list.csv", "path\nmissing.jpg\n")]
    add(library, *given)
    first, *_ = (each for each in monitor.status().failures if each.file.endswith("a.png"))
    assert (monitor.dismiss(first.id), len(failing(library))) == (1, 2)
    assert (monitor.dismiss(), monitor.retry()) == (2, 0)
    assert len(add(library, *given).failed) == 3
    assert (failing(library), found(library)) == ([], [])

    add(library, put(paths[0], encoded("GIF")), put(paths[1], WHOLE))
    assert found(library) == ["a.png", "b.png"]
    add(library, put(paths[0], HEADLESS))
    assert failing(library) == ["a.png"]


def test_only_its_owner_dismisses_a_failure(library):
    upload_undecodable(library, "ana")
    [failure] = Monitor(library, "ana").status().failures
    with pytest.raises(NotFound):
        Monitor(library, "ben").dismiss(failure.id)
    assert (Monitor(library, "ben").dismiss(), failing(library, "ana")) == (0, ["holiday.png"])


def test_a_listed_file_fails_in_its_owners_sight_alone(either_library, tmp_path):
    library, rows = either_library, "path,owner\nheadless.png,BEN\nmissing.png,Ben\n"
    put(tmp_path / "headless.png", HEADLESS)
    add(library, manifest := put(tmp_path / "list.csv", rows))
    for name in ("ana", "ben"):
        Accounts(library).add(name, PASSWORD)
    for _ in range(2):
        assert failing(library, "ben") == failing(library) == ["headless.png", "missing.png"]
        assert failing(library, "ana") == []
        add(library, manifest)
    for name in ("headless", "missing"):
        save(tmp_path / f"{name}.png")
    add(library, manifest)
    assert (failing(library), len(found(library, viewer="ben"))) == ([], 2)


def test_a_listed_file_whose_drive_is_back_has_not_failed(library, tmp_path):
    drive = save(tmp_path / "drive/a.jpg").parent
    add(library, manifest := put(tmp_path / "list.csv", "path,owner\ndrive/a.jpg,ben\n"))
    away = drive.rename(tmp_path / "away")
    add(library, manifest)
    assert failing(library, "ben") == ["a.jpg"]
    away.rename(drive)
    assert (add(library, manifest).unchanged, failing(library)) == (1, [])


def test_a_dismissed_upload_goes_into_the_trash_and_comes_back_as_a_failure(library):
    id, editor = upload_undecodable(library), Editor(library, None)
    Monitor(library, None).dismiss()
    assert ([each.id for each in Browser(library, None).trash()], failing(library)) == ([id], [])
    editor.restore([id])
    assert (found(library), failing(library)) == ([], ["holiday.png"])
    Monitor(library, None).dismiss()
    editor.empty_trash()
    assert list(library.settings.library.glob("uploads/*/*")) == []


def test_a_photo_that_crashes_its_worker_can_be_dismissed(library, tmp_path, monkeypatch):
    path, monitor = save(tmp_path / "photos/dog.jpg"), Monitor(library, None)
    with monkeypatch.context() as patch:
        patch.setattr(encoding, "load_pixels", lambda *_: 1 / 0)
        add(library, path)
        assert monitor.dismiss(monitor.status().failures[0].id) == 1
        assert add(library, path).unchanged == 1
    assert (failing(library), found(library)) == ([], [])
    add(library, save(path, take=1))
    assert found(library) == ["dog.jpg"]


def damaged(library, viewer=None):
    return [(each.photo, each.cause) for each in Monitor(library, viewer).status().damaged]


def test_a_photo_is_marked_for_as_long_as_it_is_cut_short(either_library, tmp_path):
    library, path = either_library, put(tmp_path / "photos/dog.jpg", CUT)
    assert add(library, path).added == 1
    assert damaged(library) == damaged(library, "me") == [(1, "it is cut short")]
    assert damaged(library, "ben") == []
    add(library, save(path))
    assert (damaged(library), found(library)) == ([], ["dog.jpg"])


def change_as_an_upgrade_does(library):
    with library.catalog.writing() as connection:
        connection.execute(tables.photos.update().values(damage=None))
        connection.execute(tables.features.update().values(regions=None))
        jobs.owe(connection, Stage.ENCODE, [Owed(1, "me", 1)], Urgency.UPKEEP)
    finish_work(library)


def test_an_upgrade_finds_the_damage_of_older_photos(library, tmp_path):
    add(library, put(tmp_path / "photos/dog.jpg", CUT))
    change_as_an_upgrade_does(library)
    assert damaged(library) == [(1, "it is cut short")]


@pytest.mark.parametrize("back_as", ["drive", "elsewhere"])
def test_a_drive_that_missed_an_upgrade_catches_up(settings, tmp_path, back_as):
    def regions():
        with library.catalog.reading() as connection:
            return connection.scalars(select(tables.features.c.regions)).one()

    drive = save(tmp_path / "drive/dog.jpg", tags=["Rex"]).parent
    with Library(replace(settings, encoder=str(write_model(tmp_path / "model")))) as library:
        add(library, drive)
        away = drive.rename(tmp_path / "away")
        change_as_an_upgrade_does(library)
        assert (regions(), failing(library), found(library, "Rex")) == (None, [], ["dog.jpg"])
        assert add(library, away.rename(tmp_path / back_as)).unchanged == (back_as == "drive")
        assert regions()
