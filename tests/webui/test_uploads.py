"""Uploads that are sent again, and uploads that meet a full disk."""

import io
import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import pytest
from sqlalchemy import select
from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.test import encode_multipart

from indexer.catalog import tables
from indexer.errors import Busy, Unavailable
from indexer.pipeline.waiting import finish_work
from indexer.pipeline.worker import Worker
from tests.scenes import draw, found, typed
from tests.webui.clients import with_token
from webui.app import create_app

TWO = {"a.jpg": draw("dog"), "b.jpg": draw("cat")}


def prepare(client, files, key=None, **form):
    """The body is made beforehand, since that may take a temporary file."""
    parts = [("photos", FileStorage(io.BytesIO(data), name)) for name, data in files.items()]
    boundary, body = encode_multipart(MultiDict([*parts, *form.items()]))
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    headers |= {} if key is None else {"Idempotency-Key": key}
    return lambda: client.post("/api/v1/uploads", data=body, headers=headers)


def stored(library):
    return [path for path in (library.settings.library / "uploads").rglob("*") if path.is_file()]


@contextmanager
def room_for(size):
    """No file of this process may grow beyond that, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        # Python would keep a compiled module that was cut short.
        with patch.object(sys, "dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_replay_undoes_no_rejection_and_no_deletion(either_library):
    library, client = either_library, create_app(either_library).test_client()
    send = prepare(client, TWO | {"c.jpg": b"words"}, "first", tags="Rex, sofa")
    first = send().json
    dog, cat = (photo["id"] for photo in first["photos"])
    assert send().json == first

    client.post("/api/v1/edits", json={"photos": [dog], "remove": ["Rex"]})
    client.post("/api/v1/trash", json={"photos": [cat]})
    first["photos"][1]["trashed"] = True
    assert send().json == first
    assert len(stored(library)) == 2

    client.post("/api/v1/trash/empty")
    again = send()
    assert (again.status_code, again.json) == (202, first)
    finish_work(library)
    assert (typed(library, dog), found(library), len(stored(library))) == (["sofa"], ["a.jpg"], 1)


def test_a_new_key_is_a_new_wish(client, library):
    prepare(client, TWO, "first")()
    client.post("/api/v1/trash", json={"photos": [1, 2]})
    prepare(client, TWO, "second")()
    assert found(library) == ["a.jpg", "b.jpg"]


def test_tries_that_overlap_count_once(app, library):
    sends = [prepare(app.test_client(), TWO, "same") for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda send: send().json, sends))
    assert [photo["new"] for photo in answers[0]["photos"]] == [True, True]
    assert answers == answers[:1] * 4
    assert len(stored(library)) == 2


@pytest.mark.parametrize(
    ("files", "form"),
    [(TWO | {"b.jpg": draw("owl")}, {}), (TWO, {"tags": "Rex"}), (TWO, {"group": "other"})],
)
def test_a_key_that_comes_with_another_upload_is_refused(client, library, files, form):
    prepare(client, TWO, "once")()
    answer = prepare(client, files, "once", **form)()
    assert answer.status_code == 400
    assert "Idempotency-Key" in answer.json["error"]["message"]
    assert (len(stored(library)), typed(library, 1)) == (2, [])


@pytest.mark.parametrize("key", ["", "x" * 256, "\x01", "é"])
def test_a_malformed_key_is_refused(client, library, key):
    assert prepare(client, TWO, key)().status_code == 400
    assert stored(library) == []


def test_a_key_is_its_users_own(app, library, users):
    for name in ("ana", "ben"):
        answer = prepare(with_token(app, library, name), TWO, "1")()
        assert [photo["owner"] for photo in answer.json["photos"]] == [name, name]


def test_a_receipt_is_kept_for_a_week(client, library):
    def keys_after(days):
        with library.catalog.writing() as connection:
            receipts = tables.receipts
            connection.execute(receipts.update().values(made=receipts.c.made - days * 86400))
        prepare(client, TWO, f"after {days}")()
        Worker(library).step_or_warn()
        with library.catalog.reading() as connection:
            return set(connection.scalars(select(receipts.c.key)))

    keys_after(0)
    assert "after 0" in keys_after(6.9)
    assert keys_after(0.2) == {"after 6.9", "after 0.2"}


def test_the_same_file_twice_in_a_request_is_one_photo(client, library):
    photos = prepare(client, {"a.jpg": draw("dog"), "b.jpg": draw("dog")})().json["photos"]
    assert [(photo["id"], photo["new"]) for photo in photos] == [(1, True), (1, False)]
    assert len(stored(library)) == 1


@pytest.mark.parametrize(
    ("room", "padding"),
    [(450_000, 460_000), (450_000, 600_000), (8000, 0)],
    ids=["at the seventh file", "at a temporary file", "at the catalog"],
)
def test_an_upload_that_fills_the_disk_keeps_nothing(client, library, room, padding):
    files = {f"{take}.jpg": draw("dog", take) + bytes(padding * (take == 6)) for take in range(40)}
    send = prepare(client, files, "holiday")
    with room_for(room):
        assert send().status_code == 503
    assert (stored(library), client.get("/api/v1/status").json["photos"]) == ([], 0)
    assert [photo["new"] for photo in send().json["photos"]] == [True] * 40


@pytest.mark.parametrize("committed", [False, True])
def test_files_go_if_the_catalog_refused_and_stay_if_only_its_answer_was_lost(
    client, library, monkeypatch, committed
):
    writing = library.catalog.writing

    @contextmanager
    def failing_once(owners):
        if not owners:  # This turn only finds out whose photos they are.
            with writing(owners) as connection:
                yield connection
            return
        monkeypatch.undo()
        if not committed:
            raise Busy("Its turn did not come.")
        with writing(owners) as connection:
            yield connection
        raise Unavailable("The connection broke.")

    monkeypatch.setattr(library.catalog, "writing", failing_once)
    assert prepare(client, TWO)().status_code == 503
    assert len(stored(library)) == client.get("/api/v1/status").json["photos"] == 2 * committed


@pytest.mark.parametrize("size", ["thumbnail", "preview"])
def test_a_full_disk_still_shows_photos(client, library, size):
    prepare(client, TWO)()
    with room_for(100):
        answer = client.get(f"/api/v1/photos/1/{size}")
    assert answer.status_code == 200
    assert list(library.settings.library.glob(f"{size}s/*/*")) == []
    assert answer.data == client.get(f"/api/v1/photos/1/{size}").data
