"""A worker whose files are not mounted, or that has another folder than the rest of the site."""

import shutil
from contextlib import suppress
from dataclasses import replace

import pytest
from click.testing import CliRunner

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.monitoring import Monitor
from indexer.catalog import scheduling
from indexer.catalog.jobs import Urgency
from indexer.errors import Unavailable
from indexer.intake.adding import Intake, find
from indexer.library import Library
from indexer.pipeline.worker import Worker
from tagrank._cli import main
from tests.conftest import environment
from tests.scenes import id_of, save, upload


@pytest.fixture
def site(site_settings):
    with Library(site_settings) as library:
        yield library


@pytest.fixture
def astray(site, tmp_path):
    with Library(replace(site.settings, library=tmp_path / "elsewhere")) as library:
        yield library


def work(library):
    """Until nothing is left that this process can do."""
    worker = Worker(library)
    for _ in range(50):
        with suppress(Unavailable):
            if not worker.step():
                return


def register(library, *paths):
    intake = Intake(library)
    intake.register(intake.select_changed(find(library, paths)))


def state(library, id):
    return Browser(library, None).photo(id).state


def doctor(library, *options):
    result = CliRunner().invoke(main, ["doctor", *options], env=environment(library.settings))
    return result.exit_code, dict(line.split(maxsplit=1) for line in result.stdout.splitlines())


def test_a_worker_with_another_folder_does_nothing_and_doctor_says_why(site, astray):
    id = upload(site, None, "dog")
    owed = Monitor(site, None).status().queue
    work(astray)
    status = Monitor(site, None).status()
    assert (state(site, id), status.failed, status.queue) == ("waiting", 0, owed)
    for (code, report), part in [(doctor(site), "queue"), (doctor(astray, "--quick"), "folder")]:
        assert code == 1
        assert f"cannot see the library's files, such as {astray.settings.library}" in report[part]
        assert "TAGRANK_LIBRARY" in report[part]
    work(site)
    assert (state(site, id), doctor(site)[0]) == ("tagged", 0)


def test_a_worker_with_an_old_copy_of_the_folder_leaves_new_uploads_alone(site, astray):
    old = upload(site, None, "dog")
    shutil.copytree(site.settings.library, astray.settings.library, dirs_exist_ok=True)
    new = upload(site, None, "cat")
    work(astray)
    assert (state(site, old), state(site, new)) == ("tagged", "waiting")
    assert "cannot see" in Monitor(site, None).status().obstacle


def test_photos_wait_for_a_folder_to_be_mounted_while_uploads_go_on(site, tmp_path):
    register(site, save(tmp_path / "mounted/a.jpg"))
    register(site, save(tmp_path / "drive/b.jpg"))
    (tmp_path / "drive").rename(tmp_path / "away")
    (tmp_path / "drive").mkdir()
    uploaded = upload(site, None, "dog")
    work(site)
    ids = [id_of(site, "a.jpg"), id_of(site, "b.jpg"), uploaded]
    assert [state(site, id) for id in ids] == ["tagged", "waiting", "tagged"]
    assert str(tmp_path / "drive/b.jpg") in doctor(site)[1]["queue"]
    (tmp_path / "away/b.jpg").rename(tmp_path / "drive/b.jpg")
    work(site)
    assert (state(site, ids[1]), Monitor(site, None).status().failed) == ("tagged", 0)


def test_files_that_are_really_lost_fail_and_hold_nothing_up(site, tmp_path):
    lost, _ = upload(site, None, "dog"), upload(site, None, "cat")
    Browser(site, None).original(lost).path.unlink()
    for name in ("junk/a.jpg", "kept/b.jpg", "kept/c.jpg"):
        register(site, save(tmp_path / name))
    shutil.rmtree(tmp_path / "junk")
    (tmp_path / "kept/c.jpg").unlink()
    work(site)
    status = Monitor(site, None).status()
    assert (status.failed, status.queue) == (3, {})


@pytest.mark.parametrize(("gone", "failed"), [(["new"], 1), (["old", "new"], 0)])
def test_photos_that_are_encoded_again_wait_only_if_no_folder_is_there(
    site, tmp_path, gone, failed
):
    for folder in ("old", "new"):
        register(site, save(tmp_path / folder / f"{folder}.jpg"))
    work(site)
    with site.catalog.writing() as connection:
        scheduling.owe_all_encoding(connection, Urgency.IMPORT)
    for folder in gone:
        shutil.rmtree(tmp_path / folder)
    work(site)
    status = Monitor(site, None).status()
    assert (status.failed, status.obstacle is None) == (failed, bool(failed))


def test_the_trash_is_the_way_out_when_every_upload_is_gone(site):
    id = upload(site, None, "dog")
    shutil.rmtree(site.settings.library / "uploads")
    with pytest.raises(Unavailable, match="trash"):
        Worker(site).step()
    Editor(site, None).trash([id])
    work(site)
    assert Monitor(site, None).status().queue == {}
