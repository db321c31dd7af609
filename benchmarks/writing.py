"""Edits and uploads a second from 8 owners on PostgreSQL, and what a frozen owner costs the others.

python -m benchmarks.writing BASELINE_CHECKOUT [--seconds 20] [--photos 24] [--workers 1]

Both checkouts run as `tagrank serve` and `tagrank worker`, on the servers that `.ci/servers` names,
with the classic encoder. Each owner sends one request after another over HTTP. A write counts once
it is acknowledged, and the workers' time to finish what it left owed is shown beside it.
"""

import argparse
import io
import itertools
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import urllib3
from PIL import Image
from sqlalchemy import create_engine, make_url

OWNERS = [f"owner{number}" for number in range(8)]
PASSWORD = "correct horse"
WORDS = [f"word {number}" for number in range(40)]

_OPEN = """
from indexer.library import Library
from indexer.settings import Settings
library = Library(Settings.from_environment())
"""
_MAKE_ACCOUNTS = f"""
from indexer.accounts import Accounts
for name in {OWNERS}:
    Accounts(library).add(name, {PASSWORD!r})
    print(Accounts(library).issue(name, "api").secret)
"""
# At the last moment before the commit, when the edit holds every row that it changes.
_FREEZE_IN_AN_EDIT = """
import contextlib, os, signal
from indexer.access.editing import Editor
writing = library.catalog.writing
@contextlib.contextmanager
def freezing(*owners):
    with writing(*owners) as connection:
        yield connection
        os.kill(os.getpid(), signal.SIGSTOP)
library.catalog.writing = freezing
Editor(library, "{owner}").tag([{id}], add=["word 1", "frozen"])
"""


class Site:
    """One checkout's processes, with a library of their own."""

    def __init__(self, checkout: Path, stack: ExitStack, workers: int) -> None:
        self._checkout, self._stack = checkout, stack
        self._http = urllib3.PoolManager(maxsize=32, retries=False, timeout=120)
        self._environment = os.environ | {
            "PYTHONPATH": str(checkout),
            "TAGRANK_LIBRARY": stack.enter_context(tempfile.TemporaryDirectory()),
            "TAGRANK_ENCODER": "classic",
            "TAGRANK_DATABASE_URL": stack.enter_context(new_database()),
            "TAGRANK_BROKER_URL": os.environ["TAGRANK_TEST_BROKER_URL"],
            "TAGRANK_SEARCH_URL": os.environ["TAGRANK_TEST_SEARCH_URL"],
            "TAGRANK_LOG_LEVEL": "error",
        }
        self._tokens = dict(zip(OWNERS, self._run(_MAKE_ACCOUNTS).split(), strict=True))
        stack.callback(self._run, "library.engine.drop()")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self._address = f"http://127.0.0.1:{port}"
        self.web = self._start("-m", "tagrank", "serve", f"--port={port}")
        self._worker = self._start("-m", "tagrank", "worker", f"--concurrency={workers}")
        self.photos: dict[str, list[int]] = {owner: [] for owner in OWNERS}
        self._numbers = itertools.count()
        while not self._answers():
            time.sleep(0.2)

    def upload(self, owner: str) -> bool:
        number = next(self._numbers)
        form = {"photos": ("a.jpg", picture(number)), "tags": WORDS[number % len(WORDS)]}
        answer = self._post(owner, "uploads", fields=form | {"group": str(number // 96)})
        if answer:
            self.photos[owner].append(answer["photos"][0]["id"])
        return bool(answer)

    def edit(self, owner: str) -> bool:
        chance = np.random.default_rng(next(self._numbers))
        added, removed = chance.choice(WORDS, 2, replace=False).tolist()
        id = int(chance.choice(self.photos[owner]))
        change = {"add": [added]} if chance.random() < 0.7 else {"remove": [removed]}
        return bool(self._post(owner, "edits", json={"photos": [id], **change}))

    def log_in(self, owner: str) -> bool:
        form = {"name": owner, "password": PASSWORD}
        url, own_page = f"{self._address}/login", {"Origin": self._address}
        answer = self._http.request("POST", url, fields=form, headers=own_page, redirect=False)
        assert answer.status in (303, 503), answer.data
        return answer.status == 303

    def settle(self) -> float:
        """How many seconds the workers take to finish."""
        started = time.perf_counter()
        while any(self._ask("GET", owner, "status").json()["queue"] for owner in OWNERS):
            time.sleep(0.5)
        return time.perf_counter() - started

    @contextmanager
    def without_workers(self) -> Iterator[None]:
        """They are idle, and so hold nothing when they are stopped."""
        os.killpg(self._worker.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.killpg(self._worker.pid, signal.SIGCONT)

    def freeze_in_an_edit(self, owner: str, seconds: float) -> None:
        """Another process, which is killed after that long."""
        program = _FREEZE_IN_AN_EDIT.format(owner=owner, id=self.photos[owner][0])
        process = self._start("-c", _OPEN + program)
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]), "it did not freeze"
        threading.Timer(seconds, process.kill).start()

    def _post(self, owner: str, route: str, **body: Any) -> Any:
        answer = self._ask("POST", owner, route, **body)
        assert answer.status < 300 or answer.status == 503, answer.data
        return answer.json() if answer.status < 300 else None

    def _ask(self, method: str, owner: str, route: str, **body: Any) -> Any:
        headers = {"Authorization": f"Bearer {self._tokens[owner]}"}
        url = f"{self._address}/api/v1/{route}"
        return self._http.request(method, url, headers=headers, **body)

    def _answers(self) -> bool:
        assert self.web.poll() is None, "serve has ended"
        with suppress(urllib3.exceptions.HTTPError):
            return self._http.request("GET", f"{self._address}/healthz").status == 200
        return False

    def _run(self, program: str) -> str:
        command = [sys.executable, "-c", _OPEN + program]
        return subprocess.check_output(
            command, cwd=self._checkout, env=self._environment, text=True
        )

    def _start(self, *arguments: str) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            [sys.executable, "-W", "ignore", *arguments],
            cwd=self._checkout,
            env=self._environment,
            start_new_session=True,
        )
        self._stack.callback(end, process)
        return process


def end(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextmanager
def new_database() -> Iterator[str]:
    url = make_url(os.environ["TAGRANK_TEST_DATABASE_URL"]).set(drivername="postgresql+psycopg")
    engine, name = create_engine(url, isolation_level="AUTOCOMMIT"), f"bench_{uuid.uuid4().hex}"
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def picture(number: int) -> bytes:
    colours = np.random.default_rng(number).integers(0, 256, (3, 4, 3), np.uint8)
    Image.fromarray(colours).resize((160, 120)).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def rate(send: Callable[[str], bool], owners: list[str], seconds: float) -> float:
    """How many requests a second are acknowledged, of one stream for each of `owners`."""
    deadline = time.perf_counter() + seconds

    def keep_sending(owner: str) -> int:
        count = 0
        while time.perf_counter() < deadline:
            count += send(owner) and time.perf_counter() < deadline
        return count

    with ThreadPoolExecutor(len(owners)) as pool:
        return sum(pool.map(keep_sending, owners)) / seconds


def measure(site: Site, seconds: float, photos: int) -> dict[str, float]:
    with ThreadPoolExecutor(len(OWNERS)) as pool:
        list(pool.map(site.upload, OWNERS * photos))
    site.settle()
    rate(site.edit, OWNERS, seconds / 10)
    site.settle()
    figures = {}
    for name, send in {"edits": site.edit, "uploads": site.upload}.items():
        figures[f"{name} a second"] = rate(send, OWNERS, seconds)
        figures[f"  seconds until those {name}' work was done"] = site.settle()
        with site.without_workers():
            figures[f"{name} a second, workers stopped"] = rate(send, OWNERS, seconds)
        site.settle()
    return figures | beside_a_frozen_owner(site, seconds / 2)


def beside_a_frozen_owner(site: Site, seconds: float) -> dict[str, float]:
    """The frozen owner keeps trying to edit, eight times at once, and logs in like the others."""
    figures, turns = {}, itertools.cycle(OWNERS)
    measures = {
        "other owners' edits": (site.edit, OWNERS[1:]),
        "other owners' uploads": (site.upload, OWNERS[1:]),
        "logins": (lambda _: site.log_in(next(turns)), OWNERS[:1]),
    }
    for name, (send, senders) in measures.items():
        figures[f"{name} a second"] = rate(send, senders, seconds)
        site.settle()
        site.freeze_in_an_edit(OWNERS[0], seconds + 0.5)
        with ThreadPoolExecutor(1) as pool:
            pool.submit(rate, site.edit, OWNERS[:1] * 8, seconds)
            figures[f"  {name}, with one frozen"] = rate(send, senders, seconds)
        site.settle()
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--photos", type=int, default=24, help="of each owner, to begin with")
    parser.add_argument("--workers", type=int, default=1, help="child processes")
    options = parser.parse_args()
    results = []
    for checkout in (options.baseline.resolve(), Path(__file__).parents[1]):
        with ExitStack() as opened:
            running = Site(checkout, opened, options.workers)
            results.append(measure(running, options.seconds, options.photos))
    print(f"{'':50}{'baseline':>10}{'this':>10}{'ratio':>8}")
    for label, before in results[0].items():
        ratio = f"{results[1][label] / before:8.2f}" if before else ""
        print(f"{label:50}{before:10.1f}{results[1][label]:10.1f}{ratio}")
