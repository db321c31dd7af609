"""Runs the commands of docs/integration.md, and then the example site, on real servers."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import requests
from celery import Celery

from indexer.settings import variable
from tests.conftest import environment
from tests.outside import Bucket, own_redis, site_index
from tests.scenes import draw
from tests.servers import free_port
from tests.waiting import eventually

ROOT = Path(__file__).parents[1]
# Each process gets a folder of its own, as on a machine of its own.
_PREAMBLE = """set -e
tagrank() { TAGRANK_LIBRARY=$(mktemp -d -p "$MACHINES") python -m tagrank "$@"; }
"""


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@contextmanager
def shell(script, variables):
    variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), variables["PATH"]])
    options = {"env": variables, "cwd": ROOT, "start_new_session": True}
    with subprocess.Popen(["bash", "-c", _PREAMBLE + script], **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_the_guide_leads_to_a_tagged_document_and_the_example_site_runs(
    site_settings, tmp_path, monkeypatch
):
    exports, *guide = blocks("docs/integration.md", "sh")
    [example], [task] = (
        blocks("examples/site/README.md", "sh"),
        blocks("docs/integration.md", "python"),
    )
    bucket, api_port, site_port = Bucket(monkeypatch), free_port(), free_port()
    with own_redis() as redis, site_index() as index:
        own = {
            "database_url": site_settings.database_url,
            "broker_url": redis.url,
            "search_url": index.url,
            "sink_index": index.name,
            "sources": f"{bucket.url}/originals/",
            "storage_url": f"{bucket.url}/tagrank",
        }
        assert re.findall(r"export (\w+)", exports) == list(map(variable, own))
        index.create()
        index.put(17, title="Mine")
        source = bucket.offer("/originals/17.jpg", draw("dog"))
        # The example makes its index itself, so the guide's makes way.
        handover = f'curl -fsS -X DELETE "{index.url}/{index.name}"\n'
        ports = {"8000": str(api_port), "5000": str(site_port)}
        script = "".join([*guide, handover, example])
        script = re.sub(r"\b[58]000\b", lambda port: ports[port[0]], script)
        variables = environment(replace(site_settings, **own)) | {"MACHINES": str(tmp_path)}
        with shell(script, variables) as process:
            site = Visitor(f"http://127.0.0.1:{site_port}")
            eventually(lambda: process.poll() is not None or site.is_up(), 360)
            assert process.poll() is None
            use(site)

            index.put(18, title="Sent by the guide's task")
            with Celery(broker=redis.url, set_as_current=False) as celery:
                task = task.replace("s3://media/originals/17.jpg", source).replace('": 17', '": 18')
                exec(task, {"celery": celery})
            eventually(lambda: "tagrank" in index.get(18))
            eventually(lambda: len(bucket.contents("/tagrank/thumbnails")) == 6)
    assert not [path for path in tmp_path.glob("tmp*/**/*") if path.is_file()]


class Visitor:
    def __init__(self, url):
        self.url = url

    def is_up(self):
        with suppress(requests.ConnectionError):
            return requests.get(self.url).ok

    def post(self, path, photo=None, **form):
        files = photo and {"photo": photo}
        requests.post(self.url + path, form, files=files).raise_for_status()

    def search(self, q):
        """{title: the photo's path}"""
        page = requests.get(self.url, {"q": q})
        page.raise_for_status()
        found = re.findall(r'<img src="(.*?)".*?<h2>(.*?)</h2>', page.text, re.DOTALL)
        return {title: path for path, title in found}


def use(site):
    for scene, take, title, place, tags in [
        ("dog", 1, "First walk", "Porto", "Rex"),
        ("dog", 2, "Second walk", "Porto", "Rex"),
        ("dog", 3, "Asleep", "Lisbon", "Rex"),
        ("street", 0, "Evening walk", "Lisbon", "tram"),
        ("field", 0, "Poppies", "Lisbon", "flower"),
        ("dog", 4, "Morning walk", "Lisbon", ""),
    ]:
        site.post("/photos", draw(scene, take), owner="ann", title=title, place=place, tags=tags)
    # Nobody typed Rex on this one.
    eventually(lambda: site.search("rex walk lisbon").keys() == {"Morning walk"})
    paths = site.search("")
    assert requests.get(site.url + paths["Poppies"]).content == draw("field")

    site.post(f"{paths['Poppies']}/tags", tags="Alentejo")
    eventually(lambda: site.search("alentejo").keys() == {"Poppies"})
    assert site.search("flower") == {}
    site.post(f"{paths['Evening walk']}/delete")
    assert site.search("evening") == {}
