"""Schemathesis sends the real server what the API's description allows, and what it forbids."""

import re
import subprocess
import sys

from indexer.accounts import Accounts
from indexer.pipeline.waiting import finish_work
from tests.webui.clients import csrf_token, routes, serving
from tests.webui.samples import PASSWORD, add


def test_no_request_causes_a_server_error_or_an_odd_answer(app, client, library, tmp_path):
    Accounts(library).add("ana", PASSWORD)
    for variant in range(3):
        add(library, variant=variant, owner="ana", tags=["cat"], taken="2019:07:14")
    finish_work(library)
    # A session, since the run would revoke a token and be locked out.
    answer = client.post("/login", data={"name": "ana", "password": PASSWORD})
    options = [
        f"--header=Cookie: {answer.headers['Set-Cookie'].split(';')[0]}",
        f"--header=X-CSRF-Token: {csrf_token(client)}",
        "--checks=not_a_server_error,content_type_conformance,response_schema_conformance",
        "--phases=coverage,fuzzing",
        "--max-examples=10",
        "--generation-deterministic",
        "--suppress-health-check=all",
        "--no-color",
    ]
    with serving(library) as address:
        command = [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            f"{address}/api/v1/openapi.json",
        ]
        run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "401 Unauthorized" not in run.stdout
    described = [route for route in routes(app) if " /api/" in route and "openapi" not in route]
    assert re.search(rf"Tested: {len(described)}\b", run.stdout), run.stdout
