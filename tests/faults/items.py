"""A site that announces, changes and erases its own items, and hears of them in three ways."""

import json
import random
import threading
import time
from contextlib import contextmanager, suppress
from typing import NamedTuple

from celery import Celery
from kombu.exceptions import OperationalError
from standardwebhooks import Webhook

from indexer.errors import NotFound
from indexer.file_store import connect_to_s3
from indexer.site import receivers
from indexer.site.service import Service
from indexer.site.tokens import ServiceTokens
from tests.faults.client import insist
from tests.outside import WEBHOOK_SECRET, WebServer
from tests.scenes import draw

_ORIGINALS, _IDS = 12, 120
_IDS_AN_OWNER = 6


class Receiver:
    """A webhook's receiver, which keeps the last state of each version that it was told of."""

    def __init__(self, port):
        self.port, self.heard = port, {}
        self.start()

    def start(self):
        self._server = WebServer(self.port, otherwise=self._hear).__enter__()

    def kill(self):
        self._server.__exit__()

    def _hear(self, request):
        Webhook(WEBHOOK_SECRET).verify(request.body, dict(request.headers))
        event = json.loads(request.body)
        self.heard.setdefault(event["id"], set()).add((event["version"], event["state"]))
        return 204


class Said(NamedTuple):
    version: int
    state: str  # the one that it has to reach


class Items(threading.Thread):
    """Each write goes by HTTP or by Celery, and is repeated until it is acknowledged."""

    def __init__(self, library, port, index, receiver, seed):
        super().__init__(daemon=True)
        self.library, self.port, self.index, self.receiver = library, port, index, receiver
        self.random, self.finishing = random.Random(seed), threading.Event()
        self.said, self.writes, self.error = {}, 0, None
        self._feed, self._cursor, self._erased_owners = {}, "", set()
        token = ServiceTokens(library.catalog).issue("the fault run").secret
        self._headers = {"Authorization": f"Bearer {token}"}
        patience = {"socket_timeout": 2, "socket_connect_timeout": 2, "max_retries": 0}
        self._celery = Celery(broker=library.settings.broker_url, set_as_current=False)
        self._celery.conf.update(broker_transport_options=patience, task_publish_retry=False)
        index.create()
        for id in range(_IDS):
            index.put(id, title=f"photo {id}")
        bucket = connect_to_s3()
        for number in range(_ORIGINALS):
            bucket.pipe_file(self._source(number), draw(f"scene {number % 4}", number))

    def run(self):
        try:
            while not self.finishing.wait(0.5):
                self._write()
                self._follow()
                self.writes += 1
        except Exception as error:
            self.error = error

    @property
    def kept(self):
        return [id for id, said in self.said.items() if said.state == "tagged"]

    def are_settled(self):
        shown = all(self._shown(id) == self.said[id] for id in self.said)
        return shown and not any(each.size for each in receivers.backlogs(self.library).values())

    def verify(self):
        assert self.kept
        while self._follow():
            pass
        assert self._feed == self.said
        for id in map(str, range(_IDS)):
            document = self.index.get(id)
            assert document["title"] == f"photo {id}"
            if id in self.kept:
                fields = Service(self.library).get(id).to_json()["fields"]
                assert document["tagrank"] == fields
                assert _tag(self.said[id].version) in fields["tags"]
            else:
                assert "tagrank" not in document
            assert id not in self.said or self.said[id] in self.receiver.heard[id]

    def _write(self):
        # Few ids are in use at a time, so that most writes replace an earlier one.
        in_use = range(min(_IDS, 4 + self.writes // 6))
        ids = [str(id) for id in in_use if _owner(id) not in self._erased_owners]
        id, dice = self.random.choice(ids), self.random.random()
        last = self.said.get(id)
        version = last.version + 1 if last else 1
        if last and dice < 0.02 and len(ids) > 4 * _IDS_AN_OWNER:
            self._erase_owner(_owner(id))
        elif last and dice < 0.2 and len(self.kept) > 1:
            self._erase(id, version)
        elif version > 2 and dice < 0.3:
            self._ask("PUT", f"items/{id}", json=self._fields(id, version - 2))
        else:
            self._put(id, version)

    def _put(self, id, version):
        fields = self._fields(id, version)
        if self.random.random() < 0.5:
            self._ask("PUT", f"items/{id}", json=fields)
        else:
            self._send("tagrank.put", id, **fields)
        self.said[id] = Said(version, "tagged")

    def _erase(self, id, version):
        if self.random.random() < 0.5:
            self._ask("DELETE", f"items/{id}?version={version}")
        else:
            self._send("tagrank.delete", id, version=version)
        self.said[id] = Said(version, "deleted")

    def _erase_owner(self, owner):
        self._erased_owners.add(owner)
        self._ask("DELETE", f"owners/{owner}")
        for id in [id for id in self.said if _owner(id) == owner]:
            self.said[id] = self.said[id]._replace(state="deleted")

    def _send(self, task, id, **fields):
        """Emptying Redis loses a task, so it counts as acknowledged once the feed has it."""
        again_at, deadline = 0, time.monotonic() + 600
        while id not in self._feed or self._feed[id].version != fields["version"]:
            assert time.monotonic() < deadline, f"{task} was never recorded"
            if time.monotonic() > again_at:
                again_at = time.monotonic() + 5
                with suppress(OperationalError), self._connection() as connection:
                    options = {"queue": "tagrank", "connection": connection}
                    self._celery.send_task(task, kwargs={"id": id, **fields}, **options)
            time.sleep(0.2)
            self._follow()

    @contextmanager
    def _connection(self):
        connection = self._celery.connection_for_write()
        try:
            yield connection.ensure_connection(max_retries=0)
        finally:
            connection.collect()

    def _follow(self):
        answer = self._ask("GET", f"changes?limit=5&after={self._cursor}").json()
        self._cursor = answer["cursor"]
        self._feed |= {c["id"]: Said(c["version"], c["state"]) for c in answer["changes"]}
        return answer["changes"]

    def _shown(self, id):
        try:
            change = Service(self.library).get(id).change
        except NotFound:
            return Said(self.said[id].version, "deleted")
        return Said(change.version, change.state)

    def _ask(self, method, route, **body):
        return insist(self.port, method, route, headers=self._headers, **body)

    def _fields(self, id, version):
        source = self._source(self.random.randrange(_ORIGINALS))
        return {"owner": _owner(id), "source": source, "tags": [_tag(version)], "version": version}

    def _source(self, number):
        return f"{self.library.settings.sources}{number}.jpg"


def _owner(id):
    return f"member{int(id) // _IDS_AN_OWNER}"


def _tag(version):
    return f"v{version}"
