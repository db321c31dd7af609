"""A laptop has none of the packages of the extra `site`, though the tests have them all."""

import json
import subprocess
import sys
from contextlib import suppress
from urllib.request import Request, urlopen

from tests.conftest import environment
from tests.scenes import save
from tests.servers import free_port
from tests.waiting import eventually

ABSENT = """aiohttp botocore celery elastic_transport elasticsearch kombu psycopg rawpy redis s3fs
    standardwebhooks yarl""".split()
TAGRANK = [
    sys.executable,
    "-c",
    f"import sys; sys.modules.update(dict.fromkeys({ABSENT})); import tagrank._cli as c; c.main()",
]


def test_the_commands_and_the_web_app_need_no_extra(settings, tmp_path):
    def run(*words):
        return subprocess.check_output([*TAGRANK, *words], env=environment(settings), text=True)

    def get(path, **headers):
        with urlopen(Request(f"http://127.0.0.1:{port}{path}", headers=headers)) as answer:
            return answer.read().decode()

    def is_up():
        assert server.poll() is None
        with suppress(OSError):
            return get("/readyz")

    run("add", save(tmp_path / "Pictures" / "dog.jpg", tags=["Rex"]))
    assert "dog.jpg" in run("search", "Rex")
    assert "Rex" in run("export")
    assert "1 photo" in run("status")
    run("doctor")
    run("backup", tmp_path / "backup")
    service = f"Bearer {run('token', 'add', '--service').strip()}"
    port = free_port()
    with subprocess.Popen(
        [*TAGRANK, "serve", f"--port={port}"], env=environment(settings)
    ) as server:
        try:
            eventually(is_up)
            assert "dog.jpg" in get("/search?q=Rex")
            assert json.loads(get("/api/v1/query?q=Rex", Authorization=service))["query"]
        finally:
            server.terminate()
