"""The two set-ups as real processes on loopback, each with the faults that can befall it."""

import os
import resource
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from indexer.catalog.jobs import Stage
from indexer.library import Library
from indexer.settings import Settings
from tests.conftest import environment
from tests.faults.archive import Archive
from tests.faults.client import is_put_off, send
from tests.faults.items import Items, Receiver
from tests.freezing import frozen_writer
from tests.outside import WEBHOOK_SECRET, SiteIndex
from tests.servers import S3, OpenSearch, PostgreSQL, Redis, aws_variables, free_port
from tests.waiting import eventually


class Fault(NamedTuple):
    # Gives a context manager, which strikes on entry and mends on exit.
    strike: Callable
    # The services that reads may need, and that it takes away.
    takes: tuple[str, ...] = ()
    uploads_go_on: bool = False
    tagging_goes_on: bool = False
    # Against the others. A freeze should sometimes outlast a lease.
    length: int = 1


class Process:
    """A `tagrank` command, in a process group of its own."""

    def __init__(self, settings, log, *arguments):
        # On a full disk, Python would keep a compiled module that was cut short.
        options = [] if settings.broker_url else ["-B"]
        self.command = [sys.executable, *options, "-m", "tagrank", *map(str, arguments)]
        self.settings, self.log = settings, log
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, env=environment(self.settings), stderr=log, start_new_session=True
            )

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def pool(self):
        """A worker's children, without the one that only tidies up after them."""
        found = []
        for pid in children(self.process.pid):
            with suppress(FileNotFoundError, ProcessLookupError):
                found += [pid] * (b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes())
        return found


def children(pid):
    found = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            found += map(int, (task / "children").read_text().split())
    return found


@contextmanager
def killed(victim):
    victim.kill()
    yield
    victim.start()


@contextmanager
def frozen(victim):
    """With its children, as in a paused container."""
    victim.process.send_signal(signal.SIGSTOP)
    pids = [victim.process.pid, *children(victim.process.pid)]
    try:
        signal_all(pids, signal.SIGSTOP)
        yield
    finally:
        signal_all(pids, signal.SIGCONT)


def signal_all(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


class Setup:
    items = None

    def start(self, folder, stack, archive_size):
        self.port, self.log = free_port(), folder / "tagrank.log"
        self.library = stack.enter_context(Library(self.settings))
        self.archive = Archive(self.library, archive_size)
        self.web = self.run(stack, "serve", "--port", self.port)

    def run(self, stack, *arguments, own=None):
        """`own` names a folder in place of the library's."""
        folder = self.settings.library.with_name(own) if own else self.settings.library
        process = Process(replace(self.settings, library=folder), self.log, *arguments)
        stack.callback(process.kill)
        return process

    @contextmanager
    def writer_frozen(self):
        def edit(_):
            return send(self.port, "POST", "api/v1/edits", json={"photos": [1], "add": ["refused"]})

        with frozen_writer(self.settings), ThreadPoolExecutor(8) as pool:
            assert all(map(is_put_off, pool.map(edit, range(8))))
            ready = send(self.port, "GET", "readyz")
            assert (ready.status, ready.json()["catalog"]) == (503, "failing")
            yield

    def edit_killed(self, *victims):
        return self.archive.killed_in_an_edit(self.port, self.random, lambda: map(killed, victims))

    def recover(self):
        pass


class Site(Setup):
    """Its processes share no folder, and its two workers no stage."""

    def __init__(self, folder, stack, random, archive_size):
        self.random = random
        self.search, self.s3 = OpenSearch(folder / "search", heap="512m"), S3(folder / "s3")
        self.postgresql, self.redis = PostgreSQL(folder / "postgresql"), Redis(folder / "redis")
        servers = [self.search, self.postgresql, self.redis, self.s3]
        for server in servers:
            stack.callback(server.kill)
            server.start(wait=False)
        search, database, broker, s3 = (server.wait().url for server in servers)
        others = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        stack.enter_context(patch.dict(os.environ, others | aws_variables(s3), clear=True))
        receiver = Receiver(free_port())
        stack.callback(receiver.kill)
        self.settings = Settings(
            folder / "library",
            encoder="classic",
            search_url=search,
            database_url=database,
            broker_url=broker,
            storage_url=f"s3://{S3.BUCKET}/tagrank",
            sources=f"s3://{S3.BUCKET}/originals/",
            sink_index="photos",
            webhook_url=f"http://127.0.0.1:{receiver.port}/",
            webhook_secret=WEBHOOK_SECRET,
        )
        self.start(folder, stack, archive_size)
        index = SiteIndex(search, "photos")
        self.items = Items(self.library, self.port, index, receiver, random.random())
        heavy = [Stage.ENCODE, Stage.TRAIN, Stage.LEARN]
        self.workers = [
            self.run(stack, "worker", "--concurrency=1", "--stages", ",".join(stages), own=name)
            for name, stages in {"heavy": heavy, "light": set(Stage).difference(heavy)}.items()
        ]
        self.faults = {
            "frozen search": Fault(
                lambda: frozen(self.search.wait()), ("search",), uploads_go_on=True
            ),
            "frozen writer": Fault(self.writer_frozen),
            "frozen owner": Fault(self.owner_frozen, uploads_go_on=True, length=3),
            "receiver": Fault(lambda: killed(receiver), uploads_go_on=True, length=3),
            "search": Fault(self.search_killed, ("search",), uploads_go_on=True),
            "rename": Fault(lambda: self.edit_killed(*self.workers, self.web), ("web",)),
            "frozen worker": Fault(lambda: frozen(random.choice(self.workers)), length=10),
            "frozen redis": Fault(lambda: frozen(self.redis), uploads_go_on=True),
            "frozen postgresql": Fault(
                lambda: self.postgresql_struck(frozen), ("catalog",), length=10
            ),
            "frozen web": Fault(lambda: frozen(self.web), ("web",)),
            "worker's child": Fault(self.child_killed, uploads_go_on=True),
            "redis": Fault(self.redis_killed_and_emptied, uploads_go_on=True, tagging_goes_on=True),
            "worker": Fault(lambda: killed(random.choice(self.workers)), uploads_go_on=True),
            "web": Fault(lambda: killed(self.web), ("web",)),
            "postgresql": Fault(lambda: self.postgresql_struck(killed), ("catalog",)),
            "s3": Fault(lambda: killed(self.s3)),
        }

    @contextmanager
    def owner_frozen(self):
        with frozen_writer(self.settings, ["member0"]):
            assert send(self.port, "GET", "readyz").json()["catalog"] == "ok"
            yield

    @contextmanager
    def child_killed(self):
        worker = self.random.choice(self.workers)
        os.kill(eventually(worker.pool)[0], signal.SIGKILL)
        yield

    @contextmanager
    def redis_killed_and_emptied(self):
        with killed(self.redis):
            yield
        self.redis.empty()

    def postgresql_struck(self, strike):
        # A worker that starts without its catalog gives up, and a supervisor would start it again.
        for worker in self.workers:
            eventually(worker.pool)
        return strike(self.postgresql)

    @contextmanager
    def search_killed(self):
        self.search.wait().kill()
        yield
        # It is slow to start, so the next faults strike while it is still away.
        self.search.start(wait=False)

    def recover(self):
        self.search.wait()


class Embedded(Setup):
    def __init__(self, folder, stack, random, archive_size):
        self.random, self.settings = random, Settings(folder / "library", encoder="classic")
        self.start(folder, stack, archive_size)
        self.faults = {
            "rename": Fault(lambda: self.edit_killed(self.web), ("web",)),
            "frozen writer": Fault(self.writer_frozen),
            "full disk": Fault(self.disk_full),
            "frozen serve": Fault(lambda: frozen(self.web), ("web",), length=10),
            "serve": Fault(lambda: killed(self.web), ("web",)),
        }

    @contextmanager
    def disk_full(self):
        """No file may grow, as on a full disk, but without the rights that mounting one takes."""
        pid, unlimited = self.web.process.pid, resource.RLIM_INFINITY
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, unlimited))
        yield
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
