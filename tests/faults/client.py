"""Streams uploads and corrections at a server, and remembers what it acknowledged."""

import random
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

import urllib3

from tests.scenes import draw
from tests.waiting import eventually

# It only ends a request that hangs. A frozen writer stays frozen until it was answered.
_PATIENCE_SECONDS = 40


@dataclass
class Expected:
    content: bytes
    typed: set[str]
    removed: set[str] = field(default_factory=set)


class Client(threading.Thread):
    """Repeats each request until it is acknowledged, as a careful program would.

    So the library must end up with exactly what is in `photos`, and with nothing twice.
    """

    def __init__(self, port, seed):
        super().__init__(daemon=True)
        self.port, self.random = port, random.Random(seed)
        self.photos, self.corrections, self.error = {}, 0, None
        self.finishing = threading.Event()

    def run(self):
        try:
            while not self.finishing.wait(0.2):
                self.upload()
                self.correct()
        except Exception as error:
            self.error = error

    def await_upload(self):
        before = len(self.photos)
        eventually(lambda: self.error or len(self.photos) > before)
        assert not self.error, repr(self.error)

    def upload(self):
        scene, take = f"scene {self.random.randrange(6)}", len(self.photos)
        content, tags = draw(scene, take), {scene, f"take {take}"}
        form = {"photos": ("a.jpg", content), "tags": ", ".join(tags), "group": str(take // 5)}
        [photo] = self.insist("uploads", fields=form)["photos"]
        self.photos[photo["id"]] = Expected(content, tags)

    def correct(self):
        id = self.random.choice(list(self.photos))
        photo, new = self.photos[id], f"word {self.corrections}"
        wrong = self.random.choice(sorted(photo.typed))
        self.insist("edits", json={"photos": [id], "add": [new], "remove": [wrong]})
        photo.typed = (photo.typed - {wrong}) | {new}
        photo.removed.add(wrong)
        self.corrections += 1

    def insist(self, route, **body):
        return insist(self.port, "POST", route, **body).json()


def send(port, method, route, **body):
    with urllib3.HTTPConnectionPool("127.0.0.1", port, timeout=_PATIENCE_SECONDS) as server:
        return server.request(method, f"/{route}", retries=False, **body)


def insist(port, method, route, **body):
    """The only refusal that a fault may cause is one that asks to be retried."""
    deadline = time.monotonic() + 600
    while time.monotonic() < deadline:
        with suppress(urllib3.exceptions.HTTPError):
            answer = send(port, method, f"api/v1/{route}", **body)
            if answer.status < 300:
                return answer
            assert is_put_off(answer), (route, answer.status, answer.data)
        time.sleep(0.2)
    raise AssertionError(f"{route} was never acknowledged")


def is_put_off(answer):
    return answer.status == 503 and "Retry-After" in answer.headers
