"""The compose file as Compose itself reads it. No container is started."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.needs import require


def services(folder, **dotenv):
    """Each service's configuration, in a copy of the project whose .env has these settings."""
    path = os.pathsep.join([f"{os.environ.get('TAGRANK_TEST_SERVERS')}/bin", os.environ["PATH"]])
    compose = require(shutil.which("docker-compose", path=path), "docker-compose")
    shutil.copy(Path(__file__).parents[1] / "docker-compose.yml", folder)
    settings = {"POSTGRES_PASSWORD": "secret"} | dotenv
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    command = [compose, "config", "--format=json"]
    return json.loads(subprocess.check_output(command, cwd=folder, env={}))["services"]
