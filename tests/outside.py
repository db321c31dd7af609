"""A site's own servers, all on loopback: files, a bucket, an index, a receiver."""

import json
import os
import tempfile
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from indexer.file_store import connect_to_s3
from indexer.search.elastic.server import Server
from tests.needs import require
from tests.servers import S3, Redis, aws_variables

WEBHOOK_SECRET = "whsec_b25seS1mb3ItdGhlLXRlc3RzLW9mLXRhZ3Jhbms="


class WebServer(ThreadingHTTPServer):
    """`answers` has bytes, a status, or a function of the request, for each path as it is sent."""

    def __init__(self, port=0, otherwise=404):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers, self.requests, self.otherwise = {}, [], otherwise

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def offer(self, path, answer):
        self.answers[path] = answer
        return self.url + path

    def handle_error(self, *_):
        """A client that hangs up early is what several tests are about."""


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        if self.headers.get("Expect"):
            self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        answer = self.server.answers.get(self.path, self.server.otherwise)
        answer = answer(self) if callable(answer) else answer
        if answer is not None:
            self.send_response(answer if isinstance(answer, int) else 200)
            self.end_headers()
            self.wfile.write(answer if isinstance(answer, bytes) else b"")

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond

    def log_message(self, *_):
        pass


def redirect(location):
    def answer(request):
        request.send_response(302)
        request.send_header("Location", location)
        request.end_headers()

    return answer


class Bucket:
    """A new prefix on the S3 server. This process, and those that it starts, are led there."""

    def __init__(self, monkeypatch):
        endpoint = require(os.environ.get("TAGRANK_TEST_S3_URL"), "an S3 server")
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        for name, value in aws_variables(endpoint).items():
            monkeypatch.setenv(name, value)
        self.url, self.system = f"s3://{S3.BUCKET}/{uuid.uuid4().hex}", connect_to_s3()

    def offer(self, path, content):
        self.system.pipe_file(self.url + path, content)
        return self.url + path

    def contents(self, path=""):
        names = self.system.find(self.url + path)
        return {f"s3://{name}".removeprefix(self.url): self.system.cat_file(name) for name in names}


class SiteIndex:
    def __init__(self, url, name):
        self.url, self.name, self._server = url, name, Server(url, None, None)

    def call(self, method, path="", body=None):
        return self._server.call(method, f"/{self.name}{path}", body, 60)

    def create(self):
        fields = {"title": {"type": "text"}}
        mappings = {"dynamic": "strict", "properties": fields}
        self.call("PUT", "", {"settings": {"number_of_replicas": 0}, "mappings": mappings})

    def put(self, id, **document):
        self.call("PUT", f"/_doc/{id}", document)

    def get(self, id):
        return self.call("GET", f"/_doc/{id}").get("_source")

    def search(self, query):
        self.call("POST", "/_refresh")
        hits = self.call("POST", "/_search", {"query": query, "size": 100})["hits"]["hits"]
        return {hit["_id"]: hit["_score"] for hit in hits}


@contextmanager
def site_index():
    """It does not exist until it is created."""
    url = require(os.environ.get("TAGRANK_TEST_SEARCH_URL"), "a search server")
    index = SiteIndex(url, f"site-{uuid.uuid4().hex}")
    try:
        yield index
    finally:
        index.call("DELETE", "?ignore_unavailable=true")


@contextmanager
def own_redis():
    """Every library reads the queue `tagrank`, so another test's worker would take the tasks."""
    require(os.environ.get("TAGRANK_TEST_SERVERS"), "Redis")
    with tempfile.TemporaryDirectory() as folder, Redis(folder) as server:
        yield server


def events(receiver):
    """What a webhook's receiver got. Raises for a signature that is wrong."""
    from standardwebhooks import Webhook

    for request in list(receiver.requests):
        Webhook(WEBHOOK_SECRET).verify(request.body, dict(request.headers))
        yield json.loads(request.body)
