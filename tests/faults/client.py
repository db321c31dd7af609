"""Streams uploads and corrections at a server, and remembers what it acknowledged."""

import random
import threading
import time
from dataclasses import dataclass, field

import urllib3

from tests.scenes import draw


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
        self.api, self.random = f"http://127.0.0.1:{port}/api/v1", random.Random(seed)
        self.photos, self.corrections, self.server_errors = {}, 0, []
        self.finishing = threading.Event()

    def run(self):
        while not self.finishing.wait(0.2):
            self.upload()
            self.correct()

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
        while True:
            try:
                answer = urllib3.request(
                    "POST", f"{self.api}/{route}", retries=False, timeout=60, **body
                )
            except urllib3.exceptions.HTTPError:
                pass
            else:
                if answer.status < 300:
                    return answer.json()
                if answer.status != 503:
                    self.server_errors.append((route, answer.status, answer.data))
            time.sleep(0.2)
