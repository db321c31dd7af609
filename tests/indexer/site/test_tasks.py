import json
import threading
from contextlib import contextmanager
from datetime import datetime

import pytest
from celery import Celery
from click.testing import CliRunner

from indexer.access.browsing import Browser
from indexer.access.monitoring import Monitor
from indexer.catalog.jobs import Urgency
from indexer.errors import Unavailable
from indexer.site import tasks
from indexer.site.service import Service
from tagrank._cli import main
from tests.conftest import environment
from tests.outside import own_redis
from tests.scenes import draw
from tests.waiting import eventually


@pytest.fixture
def broker():
    with own_redis() as server:
        yield server


@pytest.fixture
def site(open_site, broker):
    site = open_site(broker_url=broker.url)
    with Celery(broker=broker.url, set_as_current=False) as site.celery:
        yield site


def send(site, name, *args, options=(), **kwargs):
    site.celery.send_task(f"tagrank.{name}", args, kwargs, queue="tagrank", **dict(options))


@contextmanager
def consuming(library, workers=1):
    stop = threading.Event()
    threads = [threading.Thread(target=tasks.consume, args=(library, stop)) for _ in range(workers)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def test_tasks_take_effect_in_order_and_malformed_ones_are_listed(site):
    source = site.files.offer("/photos/a.jpg", draw("dog"))
    for id in range(6):
        send(site, "put", id=id, owner=f"u{id % 2}", source=source, tags=["old"], title=None)
        send(site, "delete", id=id)
        send(site, "put", id=id, owner=f"u{id % 2}", source=source, tags=["new"])
    send(site, "delete_owner", owner="u1")
    send(site, "delete", id=2, version=9)
    send(site, "put", id="urgent", owner="u0", source=source, options={"priority": 5})
    send(site, "put", id="a", source=source)
    send(site, "put", id="b", owner="u0", source=f"{site.files.url}/secret")
    send(site, "put", "c", "u0")
    send(site, "rename", id="d")
    send(site, "put", id="e", owner="u0", source=source, options={"serializer": "pickle"})
    send(site, "put", id="last", owner="u0", source=source, taken=datetime(2019, 7, 14))
    with consuming(site.library, workers=2):
        eventually(lambda: site.get("last") and site.get("urgent"))
    assert {id: site.tags(id) for id in range(6) if site.get(id)} == {0: {"new"}, 4: {"new"}}
    listed = CliRunner().invoke(main, "status", env=environment(site.library.settings)).stdout
    assert "5 failed" in listed
    for line in (
        "the task tagrank.put a: owner: Missing",
        "the task tagrank.put b: source: It is not under",
        "the task tagrank.put: It takes only keyword",
        "the task tagrank.rename d: There is no such task",
        "It is no Celery task in JSON",
    ):
        assert line in listed


def test_a_task_stays_in_the_queue_until_it_is_recorded(site, broker, monkeypatch):
    def fail(*_):
        raise Unavailable("The catalog is unavailable.")

    send(site, "put", id=1, owner="ann", source=site.files.offer("/photos/a.jpg", draw("dog")))
    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(Service, "put", fail)
        tasks.consume(site.library, threading.Event())
    broker.kill()
    with pytest.raises(Unavailable, match="broker"):
        tasks.consume(site.library, threading.Event())
    broker.start()
    with consuming(site.library):
        eventually(lambda: site.get(1))
    assert Monitor(site.library, None).status().failed == 0


def test_a_backfill_waits_behind_live_uploads_and_undoes_none(open_site, tmp_path):
    def add(*options):
        manifest.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        words = ["add", str(manifest), *options]
        return CliRunner().invoke(main, words, env=environment(site.library.settings)).stderr

    site, manifest = open_site(), tmp_path / "old.jsonl"
    source = site.files.offer("/photos/a%20b.jpg", draw("dog", 0, "2019-07-14 10:00:00"))
    rows = [{"id": id, "path": source, "owner": "ann", "tags": ["old"]} for id in range(4)]
    rows += [{"id": "astray", "path": f"{site.files.url}/secret"}]
    rows += [{"id": "lost", "path": f"{site.files.url}/photos/lost"}]
    site.put(0, tags=["live"])
    site.delete("items/1")
    assert "3 added, 2 unchanged, 0 skipped, 1 failed" in add("--no-wait")
    site.put("live", "cat")
    site.work(least=Urgency.WAITED_FOR)
    assert [site.get(id)["state"] for id in ("live", 2, 3)] == ["tagged", "waiting", "waiting"]

    rows[4]["path"], rows[3]["tags"] = source, ["mended"]
    assert "1 added, 1 updated, 4 unchanged" in add()
    assert (site.tags(0, "owner"), site.get(1), site.tags(3, "owner")) == (
        {"live"},
        None,
        {"mended"},
    )
    assert [each.cause for each in Monitor(site.library, None).status().failures] == [
        "its source answered 404"
    ]
    assert "0 added, 5 unchanged, 0 skipped, 1 failed" in add()


def test_a_backfill_joins_an_items_rows_and_a_search_names_the_item(open_site, tmp_path):
    def tagrank(*words):
        return CliRunner().invoke(main, words, env=environment(site.library.settings))

    site, manifest = open_site(), tmp_path / "old.csv"
    source = site.files.offer("/photos/a.jpg", draw("dog", taken="2022:05:14 09:30:11"))
    manifest.write_text(f"id,path,tags,taken\nx7,{source},Rex,\nx7,{source},Oma,1987")
    assert "1 added" in tagrank("add", str(manifest)).stderr
    assert site.tags("x7", "owner") == {"Rex", "Oma"}
    assert "0 added, 1 unchanged" in tagrank("add", str(manifest)).stderr
    assert tagrank("search", "Rex").stdout.endswith("item x7\n")
    hit = json.loads(tagrank("search", "Rex", "--json").stdout)
    assert hit["item"] == "x7"
    assert Browser(site.library, None).photo(hit["id"]).details.precision == "year"

    for listed, day in ("1987-01-01", "1987-01-01"), ("2022", "2022-05-14"):
        manifest.write_text(f"id,path,tags,taken\nx7,{source},Rex,\nx7,{source},Oma,{listed}")
        assert tagrank("add", str(manifest)).exit_code == 0
        assert tagrank("search", f"taken:{day}").stdout.endswith("item x7\n")
