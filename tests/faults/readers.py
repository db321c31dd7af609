"""Reads from a server without pause, and notes each read that failed with no excuse."""

import threading
import time
from collections import Counter
from contextlib import contextmanager

import urllib3

from tests.faults.client import send
from tests.waiting import eventually

# Each read, and the services that it cannot do without.
READS = {
    "healthz": {"web"},
    "api/v1/status": {"web", "catalog"},
    "api/v1/photos/1": {"web", "catalog"},
    "api/v1/search?q=owner:me": {"web", "catalog", "search"},
}


class Readers:
    """A service is excused from when it is struck until it has served a read again."""

    def __init__(self, port):
        self.port, self.lock = port, threading.Lock()
        self.struck, self.away, self.strikes = set(), {"web", "catalog", "search"}, Counter()
        self.answered, self.unanswered = Counter(), []
        self.slowest = 0.0  # in seconds, of the reads that had no excuse
        self.finishing = threading.Event()

    def start(self):
        for route in READS:
            threading.Thread(target=self._keep_reading, args=[route], daemon=True).start()

    @contextmanager
    def excusing(self, services):
        with self.lock:
            self.struck, self.away = set(services), self.away | set(services)
            self.strikes.update(services)
        yield
        with self.lock:
            self.struck = set()

    def await_answers(self, without=()):
        """Until each read that needs none of these services was begun and answered afresh."""
        before = self.answered.copy()
        routes = [route for route, needs in READS.items() if needs.isdisjoint(without)]
        eventually(lambda: self.unanswered or all(self.answered[r] > before[r] + 1 for r in routes))
        assert not self.unanswered, self.unanswered

    def _keep_reading(self, route):
        needs = READS[route]
        while not self.finishing.wait(0.25):
            with self.lock:
                excused, struck = needs & self.away, needs & self.struck
                strikes = self.strikes.copy()
            began, problem = time.monotonic(), self._read(route)
            with self.lock:
                struck_since = needs & (self.strikes - strikes).keys()
                if problem is None:
                    self.answered[route] += 1
                    self.away -= needs - struck - struck_since
                if not (excused or struck_since):
                    self.slowest = max(self.slowest, time.monotonic() - began)
                    if problem:
                        self.unanswered.append((route, problem))

    def _read(self, route):
        try:
            answer = send(self.port, "GET", route)
        except urllib3.exceptions.HTTPError as error:
            return error
        return None if answer.status == 200 else (answer.status, answer.data)
