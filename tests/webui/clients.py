"""Ways to talk to the application, and to run it."""

import io
import re
import threading
from contextlib import contextmanager

from indexer.accounts import Accounts
from tests.webui.samples import PASSWORD
from webui.server import listening


def with_token(app, library, name):
    client = app.test_client()
    token = Accounts(library).issue(name, "api", "test").secret
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    return client


def signed_in(app, name):
    client = app.test_client()
    assert client.post("/login", data={"name": name, "password": PASSWORD}).status_code == 303
    return client


def csrf_token(client):
    return re.search(r'id="csrf" content="(\w+)"', client.get("/help").text)[1]


def upload(client, files, **form):
    photos = [(io.BytesIO(content), name) for name, content in files.items()]
    return client.post("/api/v1/uploads", data={"photos": photos, **form})


def found(client, query, **options):
    answer = client.get("/api/v1/search", query_string={"q": query, **options})
    assert answer.status_code == 200, answer.text
    return [photo["id"] for photo in answer.json["photos"]]


def routes(app):
    """Each as "METHOD /path/<argument>"."""
    return {
        f"{method} {re.sub(r'<[a-z]+:', '<', rule.rule)}"
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }


@contextmanager
def serving(library):
    """The address of the real server, on a free port of loopback."""
    stop = threading.Event()
    with listening(library, "127.0.0.1", 0) as server:

        def answer():
            # Waitress's own loop cannot be ended from another thread.
            while not stop.is_set():
                server.asyncore.loop(timeout=0.05, map=server._map, use_poll=True, count=1)

        thread = threading.Thread(target=answer)
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.effective_port}"
        finally:
            stop.set()
            thread.join()
            server.task_dispatcher.shutdown()
