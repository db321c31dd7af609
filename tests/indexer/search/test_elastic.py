"""What is particular to a server: its fields, its refusals, and the way to it."""

import json
import logging
import re
import socket
import ssl
import threading
import traceback
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from indexer import admission
from indexer.errors import Refused
from indexer.search import open_engine
from indexer.search.interface import IndexMissing, SearchUnavailable
from tests.indexer.search.documents import found, photo

pytest.importorskip("elasticsearch")
import trustme

from indexer.search.elastic import bulk, indexes, server, sorting
from indexer.search.elastic.mapping import MAPPING

DOCS = Path(__file__).parents[3] / "docs/elasticsearch.md"
SECRET = "c2VjcmV0OnNlY3JldA=="


@pytest.fixture
def engine(opener, search_url):
    engine = opener(search_url)
    engine.rebuild(list)
    return engine


def ask(engine, body):
    return engine.server.call("POST", f"/{engine.indexes.name}/_search", body)["hits"]["hits"]


def test_the_documented_queries_give_the_documented_scores(engine):
    staged = photo(1, "beach", "dog", "sky", "sand")
    stages = {"afsvm": {"dog": 0.75, "cat": 0.0}, "refined": ["dog"], "personal": ["sky", "dog"]}
    staged = replace(staged, ranking=replace(staged.ranking, **stages))
    engine.write([staged, photo(2, "dog", "beach"), photo(3, "dog")])
    relevance, stage = map(json.loads, re.findall(r"-d '(.*?)'", DOCS.read_text("utf-8"), re.S))

    scores = [(hit["_source"]["id"], hit["_score"] - 2 * 256) for hit in ask(engine, relevance)]
    assert scores == [(2, -3 + 2 / 2), (1, -3 + 2 / 4)]
    for field, score in [("afsvm", 0.75), ("refined", 256 - 1), ("personal", 256 - 2)]:
        body = json.loads(json.dumps(stage).replace("afsvm", field))
        assert [hit["_score"] for hit in ask(engine, body)] == [score]


def test_every_field_is_documented():
    assert [name for name in MAPPING["properties"] if f"`{name}`" not in DOCS.read_text()] == []


def test_a_refused_photo_is_named_and_the_others_are_written(engine):
    with pytest.raises(SearchUnavailable, match=r"400 .* Photo 2 is not indexed"):
        engine.write([photo(1, "dog"), photo(2, "dog", owner="x" * 40_000), photo(3, "dog")])
    assert found(engine) == [1, 3]


def test_a_write_is_tried_again_while_the_servers_disk_is_full(engine, monkeypatch):
    def block(on):
        settings = {"index.blocks.read_only_allow_delete": on}
        engine.server.call("PUT", f"/{engine.indexes.live}/_settings", settings)

    monkeypatch.setattr(bulk, "sleep", lambda _: block(True))
    with pytest.raises(SearchUnavailable, match="disk is full"):
        engine.write([photo(1, "dog")])
    monkeypatch.setattr(bulk, "sleep", lambda seconds: block(seconds == 0))
    engine.write([photo(1, "dog")])
    assert found(engine) == [1]


def test_a_lost_script_asks_for_a_rebuild(engine, monkeypatch):
    engine.write([photo(1, "dog")])
    for module in (sorting, indexes):
        monkeypatch.setattr(module, "ORDER_SCRIPT", "tagrank-never-stored")
    assert not engine.ready()
    with pytest.raises(IndexMissing):
        found(engine, "dog")


def test_an_index_of_another_format_is_replaced(opener, search_url, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(indexes, "FORMAT", 0)
        old = opener(search_url)
    old.rebuild(lambda: [photo(1, "dog")])
    new = opener(search_url, old.indexes.name)

    assert not new.ready()
    new.rebuild(lambda: [photo(2, "dog")])
    assert [hit["_id"] for hit in ask(new, {})] == ["2"]
    assert len(new.server.call("GET", f"/{new.indexes.name}*/_alias")) == 1


@pytest.mark.parametrize("name", ["*", "a,b", "_all", "Photos", "a.v1", "a/b"])
def test_a_name_that_could_reach_other_indexes_is_refused(tmp_path, name):
    with pytest.raises(Refused, match="cannot name a search index"):
        open_engine("http://127.0.0.1", tmp_path, index=name)


class Guard(BaseHTTPRequestHandler):
    """Stands for a secured server without indexes, since the test server has no security."""

    def do_GET(self):
        given = self.headers["authorization"]
        status, body = 401, json.dumps({"error": {"type": "security_exception"}})
        if self.path.startswith("/proxy/"):
            status, body = 502, "<h1>Bad Gateway</h1>"
        elif given in (f"ApiKey {SECRET}", "Basic YW5uOnBAc3M="):
            status, body = 200, "{}"
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """The address of a Guard behind TLS, and its authority's certificate."""
    authority, certificate = trustme.CA(), tmp_path_factory.mktemp("tls") / "ca.pem"
    authority.cert_pem.write_to_path(certificate)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with HTTPServer(("127.0.0.1", 0), Guard) as guard:
        guard.socket = context.wrap_socket(guard.socket, server_side=True)
        threading.Thread(target=guard.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{guard.server_port}", certificate
        guard.shutdown()


@pytest.fixture
def complaint(tmp_path, caplog):
    """What a ping raises, which is checked for secrets along with its traceback and the log."""

    def ping(url, **options):
        with caplog.at_level(logging.DEBUG), pytest.raises(SearchUnavailable) as raised:
            open_engine(url, tmp_path, **options).ping()
        assert SECRET[:12] not in caplog.text + "".join(traceback.format_exception(raised.value))
        return str(raised.value)

    return ping


def test_tls_with_an_api_key_or_a_password(guarded, tmp_path):
    address, ca_certs = guarded
    open_engine(f"https://{address}/", tmp_path, api_key=f"{SECRET}\n", ca_certs=ca_certs).ping()
    assert not open_engine(f"https://ann:p%40ss@{address}", tmp_path, ca_certs=ca_certs).ready()


def test_each_fault_in_the_settings_is_named_without_secrets(guarded, complaint, tmp_path):
    address, ca_certs = guarded
    url = f"https://{address}"
    assert "trusted TLS" in complaint(url, api_key=SECRET)
    assert "trusted TLS" in complaint(url, ca_certs=Path(__file__))
    assert "does not exist" in complaint(url, ca_certs=tmp_path / "lost.pem")
    assert "not accept the API key" in complaint(url, api_key=f"{SECRET}x", ca_certs=ca_certs)
    assert "or password" in complaint(f"https://ann:{SECRET}@{address}", ca_certs=ca_certs)
    assert "encoded form" in complaint(url, api_key=f"id:\n{SECRET}")
    assert "does not answer" in complaint(f"{url}/proxy", ca_certs=ca_certs)
    for malformed in (f"ann:{SECRET}@{address}", f"{url}:{SECRET}", f"htps://{address}"):
        assert "https://host:9200" in complaint(malformed)


def test_a_server_that_is_down_or_hangs_is_plainly_unavailable(complaint, monkeypatch):
    monkeypatch.setattr(server.Server.call, "__defaults__", (None, 0.05))
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        url = f"http://ann:{SECRET}@127.0.0.1:{ours.getsockname()[1]}"
        assert complaint(url) == "Search is unavailable: the server does not answer."
        ours.listen()
        assert complaint(url) == "Search is unavailable: the server takes too long to answer."


def test_a_write_that_somebody_waits_for_gives_up_as_soon_as_a_read(monkeypatch):
    monkeypatch.setattr(server, "READ_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent, admission.request():
        frozen = server.Server(f"http://127.0.0.1:{silent.getsockname()[1]}", None, None)
        with pytest.raises(SearchUnavailable, match="takes too long") as raised:
            frozen.call("POST", "/_bulk", b"", server.WRITE_SECONDS)
    assert "timeout=0.05" in str(raised.value.__cause__.errors)
