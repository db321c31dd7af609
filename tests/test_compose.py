import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from indexer.access.monitoring import Monitor
from tests.compose import services
from tests.conftest import environment
from tests.needs import require
from tests.scenes import found, save
from tests.servers import free_port
from tests.waiting import eventually

OWN_SETTINGS = {
    "TZ": "Europe/Lisbon",
    "HF_TOKEN": "hf_example",
    "HF_ENDPOINT": "https://mirror.example",
    "TAGRANK_PROXIES": "1",
    "TAGRANK_ALLOWED_HOSTS": "photos.example",
    "TAGRANK_ENCODER": "classic",
    "TAGRANK_LOG_FORMAT": "text",
    "TAGRANK_SEARCH_INDEX": "photos",
}


def test_settings_in_dotenv_reach_tagranks_containers_and_no_others(tmp_path):
    configured = services(tmp_path, **OWN_SETTINGS)
    for name in ("web", "worker"):
        assert configured.pop(name)["environment"].items() >= OWN_SETTINGS.items()
    assert [name for name, each in configured.items() if "hf_example" in str(each)] == []


@pytest.mark.parametrize("setting", ["TAGRANK_LIBRARY", "TAGRANK_CACHE", "HF_HOME"])
def test_dotenv_cannot_move_data_out_of_the_volumes(tmp_path, setting):
    web = services(tmp_path, **{setting: "/home/ann/data"})["web"]
    volumes = tuple(each["target"] for each in web["volumes"] if not each.get("read_only"))
    assert web["environment"][setting].startswith(volumes)


def test_the_containers_can_join_the_photos_group(tmp_path):
    configured = services(tmp_path, PHOTOS_GROUP="100")
    assert configured["web"]["group_add"] == configured["worker"]["group_add"] == ["100"]


@contextmanager
def without_roots_rights(arguments, variables):
    """A `tagrank` process that a folder's mode can keep out."""
    command = [sys.executable, "-m", "tagrank", *map(str, arguments)]
    if os.geteuid() == 0:
        setpriv = require(shutil.which("setpriv"), "setpriv")
        command = [setpriv, "--bounding-set=-dac_override,-dac_read_search", *command]
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_web_stays_healthy_beside_a_folder_that_it_may_not_read(tmp_path, settings, library):
    web, port = services(tmp_path)["web"], free_port()
    photos = save(tmp_path / "photos/a.jpg").parent
    photos.chmod(0)
    here = {"/photos": photos, "0.0.0.0": "127.0.0.1"}
    arguments = [*(here.get(each, each) for each in web["command"]), "--port", port]
    variables = environment(settings) | {"TAGRANK_SETUP": "1", "TAGRANK_ALLOWED_HOSTS": "a.example"}

    with without_roots_rights(arguments, variables) as server:
        complaint = next((line for line in server.stderr if str(photos) in line), "")
        assert "permission denied" in complaint.lower()
        probe = web["healthcheck"]["test"][-1].replace(":8000", f":{port}")
        dead_proxy = {"HTTP_PROXY": f"http://127.0.0.1:{free_port()}"}
        subprocess.run([sys.executable, "-c", probe], env=dead_proxy, check=True)
        eventually(lambda: Monitor(library, None).status().failed == 1)

        photos.chmod(0o700)
        eventually(lambda: found(library) == ["a.jpg"])
        assert Monitor(library, None).status().failed == 0
