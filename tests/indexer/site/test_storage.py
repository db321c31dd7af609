"""A library whose files lie in S3."""

import io
import socket
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from indexer import file_store
from indexer.access.editing import Editor
from indexer.access.monitoring import Monitor
from indexer.access.uploading import Uploader
from indexer.errors import Unavailable
from indexer.file_store import FileStore
from indexer.library import Library
from indexer.operations.backups import back_up, restore
from indexer.pipeline.waiting import finish_work
from tagrank._cli import main
from tests.conftest import environment
from tests.outside import WebServer
from tests.scenes import draw, upload
from webui.app import create_app


def doctor(library):
    lines = CliRunner().invoke(main, "doctor", env=environment(library.settings)).stdout
    return dict(line.split(maxsplit=1) for line in lines.splitlines())


def kinds(bucket, path=""):
    return sorted(name.removeprefix(path).split("/")[1] for name in bucket.contents(path))


def test_machines_that_share_no_folder_serve_back_up_and_restore(
    open_site, site_settings, settings, bucket, tmp_path
):
    site = open_site(site_settings, storage_url=f"{bucket.url}/first/")
    web = site.library
    id, other = upload(web, None, "dog", tags=["Rex"]), upload(web, None, "cat")
    assert not Uploader(web, None).add(io.BytesIO(draw("dog")), "again.jpg").new
    site.put("item", "field")
    with Library(replace(web.settings, library=tmp_path / "worker")) as worker:
        finish_work(worker)
    client = site.app.test_client()
    assert client.get(f"/api/v1/photos/{id}/original").data == draw("dog")
    assert client.get(f"/api/v1/photos/{id}/preview").mimetype == "image/jpeg"
    assert client.get(f"/api/v1/search?q=similar:{id}").status_code == 200
    Editor(web, None).trash([other])
    Editor(web, None).empty_trash()
    assert kinds(bucket, "/first") == ["models", "previews", "thumbnails", "thumbnails", "uploads"]
    assert not [*web.settings.library.iterdir(), *worker.settings.library.iterdir()]
    assert set(doctor(web).values()) == {"ok"}

    assert back_up(web, tmp_path / "backup") == (2, [])
    with Library(replace(settings, storage_url=f"{bucket.url}/second")) as second:
        assert restore(second, tmp_path / "backup") == (2, [])
        assert kinds(bucket, "/second") == ["thumbnails", "uploads"]
        client = create_app(second).test_client()
        assert client.get(f"/api/v1/photos/{id}/original").data == draw("dog")
        assert client.get(f"/api/v1/photos/{id + 2}/thumbnail").mimetype == "image/jpeg"

    bucket.system.rm(f"{bucket.url}/first/uploads", recursive=True)
    assert f"1 missing, such as {bucket.url}/first/uploads/" in doctor(web)["files"]


def test_storage_that_fails_loses_and_fails_nothing(open_site, bucket, monkeypatch):
    site = open_site(storage_url=bucket.url)
    site.upload(1)
    site.upload(2, "cat")
    with WebServer(otherwise=500) as broken, monkeypatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", broken.url)
        cut_off = open_site(storage_url=bucket.url)
        form = {"owner": "ann", "photo": (io.BytesIO(draw("cat")), "a.jpg")}
        assert cut_off.call("PUT", "items/3", data=form).status_code == 503
        with pytest.raises(Unavailable, match="storage"):
            cut_off.work()
        cut_off.delete("items/2")
        assert "unavailable" in doctor(cut_off.library)["storage"]
    site.work()
    site.library.files.sweep()
    assert (site.get(1)["state"], site.get(3)) == ("tagged", None)
    assert Monitor(site.library, None).status().failed == 0
    assert kinds(bucket) == ["models", "thumbnails", "uploads"]


def test_a_server_that_never_answers_is_given_up(bucket, monkeypatch, tmp_path):
    monkeypatch.setattr(file_store, "_READ_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        store = FileStore(tmp_path, bucket.url)
        for attempt in (store.ping, lambda: store.read(Path("a")), lambda: store.exists(Path("a"))):
            with pytest.raises(Unavailable, match="storage"):
                attempt()
