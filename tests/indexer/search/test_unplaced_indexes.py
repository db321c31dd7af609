"""A server that will not hold an index. It is one of its own, since the settings are global."""

import os
import tempfile
from pathlib import Path

import pytest

from indexer.search import open_engine
from indexer.search.interface import SearchUnavailable
from tests.compose import services
from tests.indexer.search.documents import found, photo
from tests.needs import require
from tests.servers import OpenSearch
from tests.waiting import eventually

pytest.importorskip("elasticsearch")
from indexer.search.elastic import indexes

DISK = "cluster.routing.allocation.disk"
# The room that must stay free, which no disk has.
TOO_FULL = {
    f"{DISK}.threshold_enabled": "true",
    f"{DISK}.watermark.enable_for_single_data_node": "true",
    "cluster.info.update.interval": "10s",
    f"{DISK}.watermark.low": "2pb",
    f"{DISK}.watermark.high": "1pb",
    f"{DISK}.watermark.flood_stage": "1b",
}


@pytest.fixture
def engine(tmp_path, monkeypatch):
    require(os.environ.get("TAGRANK_TEST_SERVERS"), "a search server to start")
    monkeypatch.setattr(indexes, "_PLACING_SECONDS", 1)
    with tempfile.TemporaryDirectory(prefix="tagrank-search-") as folder:
        Path(folder).chmod(0o755)
        own = OpenSearch(Path(folder, "search"), heap="256m", settings=TOO_FULL)
        try:
            yield open_engine(own.start().url, tmp_path)
        finally:
            own.kill()


def configure(engine, settings):
    engine.server.call("PUT", "/_cluster/settings", {"persistent": settings}, 60)


def complaint(call):
    try:
        call()
    except SearchUnavailable as error:
        return str(error)
    return ""


def rebuild(engine):
    return complaint(lambda: engine.rebuild(lambda: [photo(1, "dog")]))


def test_the_cause_is_named_and_the_compose_files_watermarks_cure_a_full_disk(engine, tmp_path):
    # OpenSearch blocks new indexes, each time that it has measured its disk.
    eventually(lambda: engine.server.call("GET", "/_cluster/state/blocks")["blocks"])
    assert "disk is too full" in rebuild(engine)
    assert engine.indexes.behind(engine.indexes.next) is None

    # Without that block it does as Elasticsearch: it makes the index, and puts it nowhere.
    def made():
        configure(engine, {"cluster.blocks.create_index": False})
        assert "disk is too full" in rebuild(engine)
        return engine.indexes.behind(engine.indexes.next)

    eventually(made)
    assert "disk is too full" in complaint(engine.ping)

    variables = services(tmp_path)["elasticsearch"]["environment"]
    configure(engine, {name: value for name, value in variables.items() if name.startswith(DISK)})
    eventually(lambda: not rebuild(engine))
    assert found(engine) == [1]

    configure(
        engine, {"cluster.routing.allocation.enable": "none", "cluster.blocks.create_index": False}
    )
    assert "no node of the server may hold the index (enable)" in rebuild(engine)
