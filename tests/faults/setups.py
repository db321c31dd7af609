"""The two set-ups as real processes on loopback, each with the faults that can befall it."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from indexer.settings import Settings
from tests.conftest import environment
from tests.servers import OpenSearch, PostgreSQL, Redis, free_port
from tests.waiting import eventually


class Process:
    """A `tagrank` command, in a process group of its own."""

    def __init__(self, settings, log, *arguments):
        self.command = [sys.executable, "-m", "tagrank", *map(str, arguments)]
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

    def children(self):
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(child) for task in tasks for child in task.read_text().split()]


@contextmanager
def killed(victim):
    victim.kill()
    yield
    victim.start()


class Site:
    """A fault is a context manager: it strikes on entry, and is mended on exit."""

    # With these down, uploads must still be accepted.
    SURVIVABLE = ("worker", "worker's child", "redis", "search")

    def __init__(self, folder, stack, random):
        self.random, self.port = random, free_port()
        self.search = OpenSearch(folder / "search", heap="512m")
        self.postgresql, self.redis = PostgreSQL(folder / "postgresql"), Redis(folder / "redis")
        servers = [self.search, self.postgresql, self.redis]
        for server in servers:
            stack.callback(server.kill)
            server.start(wait=False)
        search, database, broker = (server.wait().url for server in servers)
        self.settings = Settings(
            folder / "library",
            encoder="classic",
            search_url=search,
            database_url=database,
            broker_url=broker,
        )
        log = folder / "tagrank.log"
        self.web = Process(self.settings, log, "serve", "--port", self.port)
        self.workers = [Process(self.settings, log, "worker", "--concurrency=1") for _ in range(2)]
        for process in (self.web, *self.workers):
            stack.callback(process.kill)
        self.faults = {
            "search": self.search_killed,
            "worker's child": self.child_killed,
            "redis": self.redis_killed_and_emptied,
            "worker": lambda: killed(self.random.choice(self.workers)),
            "web": lambda: killed(self.web),
            "postgresql": self.postgresql_killed,
        }

    @contextmanager
    def child_killed(self):
        worker = self.random.choice(self.workers)
        os.kill(eventually(worker.children)[0], signal.SIGKILL)
        yield

    @contextmanager
    def redis_killed_and_emptied(self):
        with killed(self.redis):
            yield
        self.redis.empty()

    @contextmanager
    def postgresql_killed(self):
        # A worker that starts without its catalog gives up, and a supervisor would start it again.
        for worker in self.workers:
            eventually(worker.children)
        with killed(self.postgresql):
            yield

    @contextmanager
    def search_killed(self):
        self.search.wait().kill()
        yield
        # It is slow to start, so the next faults strike while it is still away.
        self.search.start(wait=False)

    def recover(self):
        self.search.wait()


class Embedded:
    SURVIVABLE = ()

    def __init__(self, folder, stack, random):
        self.port = free_port()
        self.settings = Settings(folder / "library", encoder="classic")
        self.web = Process(self.settings, folder / "tagrank.log", "serve", "--port", self.port)
        stack.callback(self.web.kill)
        self.faults = {"serve": lambda: killed(self.web), "full disk": self.disk_full}

    @contextmanager
    def disk_full(self):
        """No file may grow, as on a full disk, but without the rights that mounting one takes."""
        pid, unlimited = self.web.process.pid, resource.RLIM_INFINITY
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, unlimited))
        yield
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))

    def recover(self):
        pass
