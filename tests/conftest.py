import os
import subprocess
import sys
import uuid
from dataclasses import fields, replace
from functools import partial
from urllib.parse import urlsplit

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from sqlalchemy import create_engine, make_url
from werkzeug.security import generate_password_hash

from indexer import accounts
from indexer.library import Library
from indexer.settings import Settings, variable
from tests.needs import require

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
hypothesis_settings.load_profile("seeded")

# A developer's own settings must not lead a test to their library.
for name in [name for name in os.environ if name.startswith("TAGRANK_")]:
    if not name.startswith("TAGRANK_TEST_") and name != "TAGRANK_CACHE":
        del os.environ[name]
# A site's queue has a fixed name, so each of pytest's workers has a Redis database of its own.
if (worker := os.environ.get("PYTEST_XDIST_WORKER")) and "TAGRANK_TEST_BROKER_URL" in os.environ:
    server = urlsplit(os.environ["TAGRANK_TEST_BROKER_URL"])
    os.environ["TAGRANK_TEST_BROKER_URL"] = server._replace(path=worker.removeprefix("gw")).geturl()


# The real cost is a tenth of a second for every user and login. The stored libraries have it.
accounts.generate_password_hash = partial(generate_password_hash, method="scrypt:256:8:1")


def environment(settings):
    """The environment in which a `tagrank` process has these settings."""
    values = {variable(each.name): getattr(settings, each.name) for each in fields(settings)}
    return os.environ | {name: str(value) for name, value in values.items() if value}


@pytest.fixture
def settings(tmp_path):
    """The embedded set-up, with the encoder that needs no download."""
    return Settings.from_environment(library=tmp_path / "library", encoder="classic")


@pytest.fixture
def library(settings):
    with Library(settings) as library:
        yield library


@pytest.fixture
def database_url():
    """A new database on the PostgreSQL server."""
    server = require(os.environ.get("TAGRANK_TEST_DATABASE_URL"), "PostgreSQL")
    url, name = make_url(server).set(drivername="postgresql+psycopg"), f"test_{uuid.uuid4().hex}"
    engine = create_engine(url, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0")
        yield url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


@pytest.fixture
def site_settings(tmp_path, database_url):
    """PostgreSQL, Redis and a search server."""
    settings = Settings.from_environment(
        library=tmp_path / "site",
        encoder="classic",
        database_url=database_url,
        broker_url=require(os.environ.get("TAGRANK_TEST_BROKER_URL"), "Redis"),
        search_url=require(os.environ.get("TAGRANK_TEST_SEARCH_URL"), "a search server"),
        # By default it follows the library's id, which all copies of a stored library share.
        search_index=f"test-{uuid.uuid4().hex}",
    )
    yield settings
    with Library(settings) as library:
        library.engine.drop()


@pytest.fixture
def worker_settings(site_settings):
    return site_settings


@pytest.fixture
def celery_worker(worker_settings):
    command = [sys.executable, "-m", "tagrank", "worker", "--concurrency=1"]
    with subprocess.Popen(command, env=environment(worker_settings)) as worker:
        yield worker
        worker.terminate()


@pytest.fixture(params=["embedded", "servers"])
def either_library(request):
    """Each set-up in turn. Without the broker, so that a test decides when the work is done."""
    settings = request.getfixturevalue(
        "settings" if request.param == "embedded" else "site_settings"
    )
    with Library(replace(settings, broker_url=None)) as library:
        yield library
