import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from redis import Redis

from indexer.access.browsing import Browser
from indexer.library import Library
from indexer.pipeline.broker import TIMEOUT_SECONDS
from tests import servers
from tests.conftest import environment
from tests.needs import require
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


def test_a_worker_goes_on_after_redis_froze_just_as_a_task_began(settings, tmp_path):
    require(sys.platform == "linux" and os.environ.get("TAGRANK_TEST_SERVERS"), "a Redis to freeze")
    from tests.faults.setups import Process, frozen

    with tempfile.TemporaryDirectory(prefix="tagrank-redis-") as folder, ExitStack() as stack:
        Path(folder).chmod(0o755)
        broker = stack.enter_context(servers.Redis(Path(folder, "redis")))
        redis = stack.enter_context(Redis.from_url(broker.url))
        library = stack.enter_context(Library(replace(settings, broker_url=broker.url)))
        worker = Process(library.settings, tmp_path / "log", "worker", "--concurrency=1")
        stack.callback(worker.kill)

        def await_tags(scene):
            id = upload(library, None, scene)
            eventually(lambda: Browser(library, None).photo(id).state == "tagged")

        await_tags("dog")
        # Once messages queue up, the parent holds one that its child has yet to accept.
        [child] = worker.pool()
        eventually(lambda: not redis.llen(f"tagrank-{library.id}"))
        os.kill(child, signal.SIGSTOP)
        eventually(lambda: redis.llen(f"tagrank-{library.id}") > 1)
        with frozen(broker):
            os.kill(child, signal.SIGCONT)
            time.sleep(2 * TIMEOUT_SECONDS)
        eventually(lambda: not redis.llen(f"tagrank-{library.id}"))
        await_tags("cat")


def test_messages_do_not_pile_up_while_no_worker_runs(site_settings, monkeypatch):
    monkeypatch.setattr("indexer.pipeline.broker.MAX_MESSAGES", 3)
    with Library(site_settings) as library, Redis.from_url(site_settings.broker_url) as redis:
        for _ in range(5):
            library.workers.wake()
        assert redis.llen(f"tagrank-{library.id}") == 3
