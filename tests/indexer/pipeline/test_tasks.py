import json
import subprocess
import sys

from redis import Redis

from indexer.access.browsing import Browser
from indexer.library import Library
from tests.conftest import environment
from tests.scenes import upload
from tests.waiting import eventually

AS_ON_MACOS = """
import billiard
from tagrank._cli import main
billiard.set_start_method("spawn")
main()
"""


def test_a_spawned_child_tags_photos_and_logs_as_its_parent_does(site_settings, tmp_path):
    command = [sys.executable, "-c", AS_ON_MACOS, "worker", "--concurrency=1"]
    logging = {"TAGRANK_LOG_FORMAT": "json", "TAGRANK_LOG_LEVEL": "debug"}
    with Library(site_settings) as library, (tmp_path / "log").open("w") as log:
        id = upload(library, None, "dog")
        worker = subprocess.Popen(command, env=environment(site_settings) | logging, stderr=log)
        try:
            eventually(lambda: Browser(library, None).photo(id).state == "tagged")
        finally:
            worker.terminate()
        assert worker.wait() == 0
    [line] = [each for each in (tmp_path / "log").read_text().splitlines() if "encode: 1" in each]
    assert json.loads(line)["process"] != worker.pid


def test_messages_do_not_pile_up_while_no_worker_runs(site_settings, monkeypatch):
    monkeypatch.setattr("indexer.pipeline.broker.MAX_MESSAGES", 3)
    with Library(site_settings) as library, Redis.from_url(site_settings.broker_url) as redis:
        for _ in range(5):
            library.wake()
        assert redis.llen(f"tagrank-{library.id}") == 3
