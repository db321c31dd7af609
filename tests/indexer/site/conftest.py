import io
from contextlib import ExitStack
from dataclasses import replace

import pytest

from indexer.library import Library
from indexer.pipeline.waiting import finish_work
from indexer.site.tokens import ServiceTokens
from tests.outside import Bucket, WebServer, site_index
from tests.scenes import draw
from webui.app import create_app


class Site:
    """A library, and a client with a service token."""

    def __init__(self, library, files):
        self.library, self.files, self.app = library, files, create_app(library)
        self.app.testing = True
        self.client = self.app.test_client()
        token = ServiceTokens(library.catalog).issue("test").secret
        self.client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"

    def call(self, method, path, **options):
        return self.client.open(f"/api/v1/{path}", method=method, **options)

    def put(self, id, scene="dog", take=0, owner="ann", **fields):
        if "source" not in fields:
            fields["source"] = self.files.offer(f"/photos/{scene}{take}.jpg", draw(scene, take))
        answer = self.call("PUT", f"items/{id}", json={"owner": owner, **fields})
        assert answer.status_code == 202, answer.text
        return answer.json

    def upload(self, id, scene="dog", take=0, owner="ann", **fields):
        photo = io.BytesIO(draw(scene, take)), "photo.jpg"
        answer = self.call("PUT", f"items/{id}", data={"owner": owner, "photo": photo, **fields})
        assert answer.status_code == 202, answer.text

    def get(self, id):
        answer = self.call("GET", f"items/{id}")
        assert answer.status_code in (200, 404), answer.text
        return answer.json if answer.status_code == 200 else None

    def tags(self, id, source=None):
        tags = self.get(id)["tags"]
        return {t["name"] for t in tags if t["confident"] and source in (None, t["source"])}

    def delete(self, path):
        assert self.call("DELETE", path).status_code == 204

    def changes(self, after="", **options):
        answer = self.call("GET", "changes", query_string={"after": after, **options}).json
        return [(c["id"], c["version"], c["state"]) for c in answer["changes"]], answer["cursor"]

    def work(self, **options):
        finish_work(self.library, **options)

    def teach(self, word, owner="ann"):
        """Give the owner a word of their own for the scene "dog"."""
        for take in range(1, 4):
            self.put(f"{word}{take}", "dog", take, owner, tags=[word])
        for scene in ("street", "field", "harbour"):
            self.put(f"{word}-{scene}", scene, 0, owner, tags=[scene])


@pytest.fixture
def files():
    with WebServer() as server:
        yield server


@pytest.fixture
def open_site(settings, files):
    """The embedded set-up, unless other settings are given. A test decides when work is done."""
    with ExitStack() as stack:

        def open_site(base=settings, **changed):
            wanted = {"broker_url": None, "sources": f"{files.url}/photos/"} | changed
            library = stack.enter_context(Library(replace(base, **wanted)))
            library.models.choose_encoder()
            return Site(library, files)

        yield open_site


@pytest.fixture
def site(open_site):
    return open_site()


@pytest.fixture
def bucket(monkeypatch):
    return Bucket(monkeypatch)


@pytest.fixture
def index():
    with site_index() as index:
        yield index
