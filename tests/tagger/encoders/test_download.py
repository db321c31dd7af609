"""Downloads, by real processes from a small stand-in for the hub on this machine."""

import hashlib
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

COMMIT, WEIGHTS = "c" * 40, "model.safetensors"
CLIENT = """
import sys
from tagger.encoders.interface import EncoderError
from tagger.encoders.siglip.download import locate
import huggingface_hub.constants
huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE = 2**16
try:
    print(locate("someone/tiny"))
except EncoderError as error:
    sys.exit(str(error))
"""


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_file_headers()

    def do_GET(self):
        hub = self.server
        if self.path.startswith("/api/"):
            return self.send_listing()
        name, start = self.send_file_headers()
        content = hub.files[name][start:]
        if name == WEIGHTS:
            hub.starts.append(start)
            content = hub.alter(content)
        self.wfile.write(content)
        if start + len(content) < len(hub.files[name]):
            self.rfile.read()  # stalls until the client is gone
        return None

    def send_file_headers(self):
        name = self.path.rsplit("/", 1)[1]
        content = self.server.files[name]
        start = int(self.headers.get("Range", "0").removeprefix("bytes=").rstrip("-"))
        self.send_response(206 if start else 200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", len(content) - start)
        self.end_headers()
        return name, start

    def send_listing(self):
        files = self.server.files
        siblings = [{"rfilename": name} for name in files]
        listing = {"id": "someone/tiny", "sha": COMMIT, "siblings": siblings}
        if "/tree/" in self.path:
            listing = [
                {"type": "file", "path": name, "size": len(content), "oid": name}
                for name, content in files.items()
            ]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(listing).encode())

    def log_request(self, *_):
        self.server.requests.append(self.path)


class Hub(ThreadingHTTPServer):
    def __init__(self, model, home):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files = {path.name: path.read_bytes() for path in model.iterdir()}
        self.home, self.requests, self.starts, self.alter = home, [], [], bytes

    def client(self, prelude=""):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING"))}
        address = f"http://127.0.0.1:{self.server_port}"
        settings = {"HF_HOME": str(self.home), "HF_ENDPOINT": address, "no_proxy": "127.0.0.1"}
        settings["TQDM_POSITION"] = "-1"  # draws the bar without a terminal
        command, pipe = [sys.executable, "-c", prelude + CLIENT], subprocess.PIPE
        return subprocess.Popen(
            command, env=inherited | settings, stdout=pipe, stderr=pipe, text=True
        )

    def downloaded(self):
        return [path.read_bytes() for path in self.home.rglob(WEIGHTS)] == [self.files[WEIGHTS]]


@pytest.fixture
def hub(model, tmp_path):
    with Hub(model, tmp_path / "home") as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        hub.shutdown()


def test_processes_download_once_between_them_and_never_ask_again(hub):
    outputs = [client.communicate() for client in [hub.client() for _ in range(3)]]
    assert hub.downloaded()
    assert hub.starts == [0]
    assert all(output.strip().endswith(COMMIT) for output, _ in outputs)
    assert any(f"{WEIGHTS}: 100%" in progress for _, progress in outputs)
    assert all("someone/tiny" in path for path in hub.requests), "no telemetry"

    hub.requests.clear()
    assert hub.client().communicate() == (outputs[0][0], "")
    assert hub.requests == []


def test_a_killed_download_goes_on_where_it_stopped(hub):
    hub.alter = lambda content: content[: len(content) // 2]
    with hub.client() as client:
        while not any(path.stat().st_size for path in hub.home.rglob("*.part")):
            assert client.poll() is None, client.stderr.read()
            time.sleep(0.01)
        client.kill()
    assert not hub.downloaded()
    hub.alter = bytes
    hub.client().communicate()
    assert hub.downloaded()
    assert hub.starts[1] > 0


def test_a_damaged_download_is_discarded(hub):
    hub.alter = lambda content: content[::-1]
    assert "arrived damaged" in hub.client().communicate()[1]
    hub.alter = bytes
    hub.client().communicate()
    assert hub.downloaded()


def test_a_full_disk_is_named_and_loses_nothing(hub):
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))"
    _, error = hub.client(limit).communicate()
    assert "Could not download someone/tiny" in error
    assert "File too large" in error
    hub.client().communicate()
    assert hub.downloaded()
    assert hub.starts == [0, 500_000]


def test_without_a_network_the_message_names_the_alternatives(hub):
    _, error = hub.client("import os; os.environ['HF_HUB_OFFLINE'] = '1'").communicate()
    assert 'name a folder that holds the model, or use "classic"' in error


def test_a_model_of_another_kind_costs_no_weights(hub):
    del hub.files["tokenizer.model"]
    hub.client().communicate()
    assert any(path.endswith("config.json") for path in hub.requests)
    assert hub.starts == []
