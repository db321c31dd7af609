import json
import os
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from celery import Celery
from click.testing import CliRunner
from redis import Redis

from indexer.access.browsing import Browser
from indexer.catalog.jobs import Stage
from indexer.library import Library
from indexer.pipeline.broker import MAX_MESSAGES
from tagrank._cli.serve import worker as worker_command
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


@pytest.fixture
def own_redis(settings, tmp_path):
    """A server that may be killed, a library that uses it, and a function that starts a worker."""
    require(sys.platform == "linux" and os.environ.get("TAGRANK_TEST_SERVERS"), "a Redis to freeze")
    from tests.faults.setups import Process

    def start(*options):
        worker = Process(library.settings, tmp_path / "log", "worker", "--concurrency=1", *options)
        stack.callback(worker.kill)
        return worker

    with tempfile.TemporaryDirectory(prefix="tagrank-redis-") as folder, ExitStack() as stack:
        Path(folder).chmod(0o755)
        broker = stack.enter_context(servers.Redis(Path(folder, "redis")))
        library = stack.enter_context(Library(replace(settings, broker_url=broker.url)))
        yield broker, library, start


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


def test_celery_shows_each_stage_on_the_worker_that_does_it(own_redis):
    _, library, start = own_redis
    app, seen = Celery(broker=library.settings.broker_url), set()

    def note(event):
        seen.add((event["hostname"].partition("@")[0], event["name"]))

    others = [stage for stage in Stage if stage != "encode"]
    encoder, rest = (
        f"tagrank-{start('--stages', ','.join(each)).process.pid}" for each in (["encode"], others)
    )

    def queues():
        answers = app.control.inspect(timeout=5, limit=2).active_queues() or {}
        found = {name.partition("@")[0]: {q["name"] for q in answers[name]} for name in answers}
        return len(found) == 2 and found

    assert eventually(queues)[encoder] == {f"tagrank-{library.id}-encode"}
    with app.connection() as connection:
        events = app.events.Receiver(connection, handlers={"task-received": note})
        events.on_consume_ready = lambda *_, **__: upload(library, None, "dog")
        for _ in events.itercapture(timeout=60, wakeup=False):
            if (rest, "tagrank.rank") in seen:
                break
    assert {name for worker, name in seen if worker == encoder} == {"tagrank.encode"}
    assert (rest, "tagrank.encode") not in seen


def test_a_worker_tags_while_redis_is_away_and_takes_messages_once_it_is_back(own_redis):
    from tests.faults.setups import frozen

    broker, library, start = own_redis
    queue = f"tagrank-{library.id}-edit"

    def await_tags(scene):
        id = upload(library, None, scene)
        eventually(lambda: Browser(library, None).photo(id).state == "tagged")

    def call():
        library.workers.broker.app.send_task("tagrank.edit", queue=queue)

    broker.kill()
    worker = start()
    await_tags("dog")
    broker.start()
    with Redis.from_url(broker.url) as redis:
        call()
        eventually(lambda: not redis.llen(queue))
        # Once messages queue up, the parent holds one that its child has yet to accept.
        [child] = worker.pool()
        os.kill(child, signal.SIGSTOP)
        eventually(lambda: call() or redis.llen(queue) > 1)
        with frozen(broker):
            os.kill(child, signal.SIGCONT)
            await_tags("cat")
        eventually(lambda: not redis.llen(queue))


def test_only_stages_with_work_get_messages_and_those_do_not_pile_up(site_settings):
    with Library(site_settings) as library, Redis.from_url(site_settings.broker_url) as redis:
        upload(library, None, "dog")
        for _ in range(5):
            library.workers.wake_stages()
        waiting = {stage: redis.llen(f"tagrank-{library.id}-{stage}") for stage in Stage}
    assert +Counter(waiting) == {"encode": MAX_MESSAGES, "index": MAX_MESSAGES}


def test_an_unknown_stage_is_refused_with_the_known_ones():
    answer = CliRunner().invoke(worker_command, ["--stages", "encode,ecnode"])
    assert answer.exit_code == 2
    assert "no stage 'ecnode'. Choose from index, " in answer.output
