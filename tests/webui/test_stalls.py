"""The real server, while something is stuck or too much is asked of it."""

import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice

import pytest
import urllib3
from sqlalchemy import create_engine

from indexer import admission, turns
from indexer.library import Library
from indexer.pipeline.background import working
from indexer.pipeline.waiting import finish_work
from tagger.encoders.siglip.text import SiglipText
from tests.freezing import frozen, frozen_writer
from tests.scenes import found, typed, upload
from tests.tagger.encoders.tiny import write_model
from tests.waiting import eventually
from tests.webui.clients import serving
from webui.app import create_app
from webui.lanes import LANES

# Only ends a request that hangs.
HANG_SECONDS = 30
READS = [
    "/healthz",
    "/",
    "/api/v1/search?q=Rex",
    "/api/v1/photos/1",
    "/api/v1/photos/1/thumbnail",
    "/api/v1/status",
]


def ask(url, body=None):
    method = "POST" if body else "GET"
    with urllib3.PoolManager(retries=False, timeout=HANG_SECONDS) as pool:
        return pool.request(method, url, json=body)


def edit(address, tag):
    return ask(f"{address}/api/v1/edits", {"photos": [1], "add": [tag]})


def statuses(address, paths):
    return {ask(address + path).status for path in paths}


def failing(address):
    answer = ask(f"{address}/readyz")
    services = {service for service, state in answer.json().items() if state != "ok"}
    assert answer.status == (503 if services else 200)
    return services


def refused(answer):
    unavailable = json.loads(answer.data).get("error", {}).get("code") == "unavailable"
    return answer.status == 503 and unavailable and int(answer.headers["Retry-After"]) > 0


@contextmanager
def held_transaction(settings, statement="UPDATE photos SET name = name"):
    """Another program's, which knows nothing of taking turns."""
    engine = create_engine(settings.database_url or f"sqlite:///{settings.library}/catalog.sqlite3")
    with engine.connect() as connection:
        connection.exec_driver_sql(statement)
        yield
    engine.dispose()


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr(turns, "REQUEST_SECONDS", 1.0)


@pytest.mark.parametrize("stall", [frozen_writer, held_transaction])
def test_a_stuck_writer_gets_writes_refused_while_reads_go_on(either_library, stall, monkeypatch):
    library = either_library
    upload(library, None, "dog", tags=["Rex"])
    finish_work(library)
    with serving(library) as address, working(library), ThreadPoolExecutor(100) as clients:
        assert failing(address) == set()
        with stall(library.settings), monkeypatch.context() as hastily:
            hastily.setattr(turns, "REQUEST_SECONDS", 2.0)
            edits = [clients.submit(edit, address, f"lost {n}") for n in range(100)]
            assert statuses(address, READS) == {200}
            assert all(refused(each.result()) for each in edits)
            # On PostgreSQL, a locked row stops only the writes that need it.
            is_partial = stall is held_transaction and library.settings.database_url
            assert failing(address) == (set() if is_partial else {"catalog"})
            assert statuses(address, READS) == {200}
        assert edit(address, "kept").status == 201
        assert failing(address) == set()
    assert typed(library, 1) == ["Rex", "kept"]


def test_a_locked_table_is_noticed(settings, database_url, hasty):
    with Library(replace(settings, database_url=database_url)) as library:
        upload(library, None, "dog")
        lock = held_transaction(library.settings, "LOCK TABLE corrections IN EXCLUSIVE MODE")
        with serving(library) as address, lock:
            assert failing(address) == {"catalog"}
            assert refused(edit(address, "lost"))


def test_a_process_frozen_in_the_index_holds_up_no_edit(library, monkeypatch):
    monkeypatch.setattr(turns, "REQUEST_SECONDS", 2.5)
    upload(library, None, "dog", tags=["Rex"])
    finish_work(library)
    program = """
        from indexer.search.embedded import writing
        writing.apply = lambda *_: freeze()
        library.engine.write([None])
    """
    with serving(library) as address, ThreadPoolExecutor(20) as clients:
        with frozen(library.settings, program):
            edits = clients.map(edit, [address] * 20, [f"tag {n}" for n in range(20)])
            assert {each.status for each in edits} == {201}
            assert statuses(address, READS) == {200}
            assert failing(address) == {"search"}
        assert eventually(lambda: not failing(address))
    finish_work(library)
    assert found(library, '"tag 19"') == ["dog0.jpg"]


def test_no_process_can_freeze_with_the_whole_index_locked(library):
    upload(library, None, "dog", tags=["Rex"])
    finish_work(library)
    [index] = library.engine.folder.glob("*.sqlite")
    with serving(library) as address, closing(sqlite3.connect(index, timeout=0)) as other:
        assert statuses(address, READS) == {200}
        # The lock that the last connection takes as it closes.
        other.execute("PRAGMA locking_mode = EXCLUSIVE")
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            other.execute("BEGIN EXCLUSIVE")


def test_many_writes_at_once_are_all_taken_when_nothing_is_stuck(library):
    upload(library, None, "dog")
    tags = sorted(f"tag {n}" for n in range(40))
    with serving(library) as address, ThreadPoolExecutor(40) as clients:
        assert {each.status for each in clients.map(edit, [address] * 40, tags)} == {201}
    assert typed(library, 1) == tags


def test_a_flood_of_sentences_is_shed_and_holds_up_nothing_else(settings, tmp_path, monkeypatch):
    encode, go_on = SiglipText.encode, threading.Event()

    def slowly(*arguments):
        go_on.wait(HANG_SECONDS)
        return encode(*arguments)

    with Library(replace(settings, encoder=str(write_model(tmp_path / "model")))) as library:
        upload(library, None, "dog", tags=["Rex"])
        finish_work(library)
        library.models.tagger()
        monkeypatch.setattr(SiglipText, "encode", slowly)
        monkeypatch.setattr(admission.MODELS, "seconds", 1)
        with serving(library) as address, ThreadPoolExecutor(40) as clients:
            url = f"{address}/api/v1/search?q=zorb+quixing+"
            answers = as_completed([clients.submit(ask, f"{url}{n}x") for n in range(40)])
            assert statuses(address, READS) == {200}
            assert all(refused(each.result()) for each in islice(answers, 38))
            assert refused(ask(f"{address}/api/v1/search?q=similar:1"))
            assert (edit(address, "kept").status, failing(address)) == (201, set())
            go_on.set()
            assert [each.result().status for each in answers] == [200, 200]
            assert ask(f"{url}again").status == 200


def test_the_lanes_name_routes_that_exist(library):
    app = create_app(library)
    assert LANES.keys() <= app.view_functions.keys() | app.blueprints.keys()
