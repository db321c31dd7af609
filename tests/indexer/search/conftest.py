import os
import secrets
from pathlib import Path

import pytest

from indexer.search import open_engine
from tests.needs import require


@pytest.fixture(scope="session")
def search_url():
    return require(os.environ.get("TAGRANK_TEST_SEARCH_URL"), "TAGRANK_TEST_SEARCH_URL")


@pytest.fixture(scope="module", params=["embedded", "server"])
def url(request):
    return request.getfixturevalue("search_url") if request.param == "server" else None


@pytest.fixture(scope="module")
def opener(tmp_path_factory):
    """Opens an engine on a new index, or on a named one. Drops them all afterwards."""
    folder = tmp_path_factory.mktemp("indexes")
    ca_certs = os.environ.get("TAGRANK_TEST_SEARCH_CA_CERTS")
    engines = []

    def open_one(url, index=None):
        engine = open_engine(
            url,
            folder,
            index=index or f"test-{secrets.token_hex(4)}",
            api_key=os.environ.get("TAGRANK_TEST_SEARCH_API_KEY"),
            ca_certs=Path(ca_certs) if ca_certs else None,
        )
        engines.append(engine)
        return engine

    yield open_one
    for engine in engines:
        engine.drop()


@pytest.fixture
def engine(opener, url):
    """An empty index."""
    engine = opener(url)
    engine.rebuild(list)
    return engine
