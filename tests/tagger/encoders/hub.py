"""A small stand-in for the Hugging Face hub on this machine, and real processes that ask it."""

import hashlib
import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NAME, WEIGHTS = "someone/tiny", "model.safetensors"
FIRST, LATER = "c" * 40, "d" * 40
CLIENT = f"""
import sys
from tagger.encoders.interface import EncoderError
from tagger.encoders.siglip import download
import huggingface_hub.constants
huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE = 2**16
{{prelude}}
try:
    print(download.locate("{NAME}"))
except EncoderError as error:
    sys.exit(str(error))
"""


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_file_headers()

    def do_GET(self):
        hub, content = self.server, self.send_file_headers()
        sent = content
        if self.path.endswith(WEIGHTS):
            hub.downloads += 1
            sent = hub.alter(content)
        self.wfile.write(sent)
        if len(sent) < len(content):
            self.rfile.read()  # stalls until the client is gone

    def send_file_headers(self):
        hub = self.server
        revision, _, name = self.path.removeprefix(f"/{NAME}/resolve/").partition("/")
        commit = hub.main if revision == "main" else revision
        content = b""
        if commit not in hub.commits or (hub.refusal and revision != "main"):
            status, headers = hub.refusal or (404, {"X-Error-Code": "RevisionNotFound"})
        elif name not in hub.commits[commit]:
            status, headers = 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}
        else:
            content = hub.commits[commit][name]
            status, headers = 200, {"X-Repo-Commit": commit, "ETag": json.dumps(sha256(content))}
        self.send_response(status)
        for header, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(header, value)
        self.end_headers()
        return content

    def log_request(self, *_):
        self.server.requests.append(self.path)


class Hub(ThreadingHTTPServer):
    """With a `refusal`, a status and headers, it is a mirror that serves only `main`."""

    def __init__(self, model, home):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files = {path.name: path.read_bytes() for path in model.iterdir()}
        self.commits, self.main, self.refusal = {FIRST: self.files}, FIRST, None
        self.home, self.requests, self.downloads, self.alter = home, [], 0, bytes

    def publish(self, changed):
        self.commits[LATER], self.main = self.files | changed, LATER

    def client(self, prelude="", pinned=False):
        if pinned:
            pin = FIRST, sha256(self.files[WEIGHTS])
            prelude += f"\ndownload.PINS[{NAME!r}] = download.Pin{pin}"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING"))}
        address = f"http://127.0.0.1:{self.server_port}"
        settings = {"HF_HOME": str(self.home), "HF_ENDPOINT": address, "no_proxy": "127.0.0.1"}
        settings["TQDM_POSITION"] = "-1"  # draws the bar without a terminal
        command, pipe = [sys.executable, "-c", CLIENT.format(prelude=prelude)], subprocess.PIPE
        return subprocess.Popen(
            command, env=inherited | settings, stdout=pipe, stderr=pipe, text=True
        )

    def ask(self, *arguments, **options):
        """What a client prints: the model's folder, and its messages."""
        folder, messages = self.client(*arguments, **options).communicate()
        return folder.strip(), messages

    def downloaded(self):
        return [path.read_bytes() for path in self.home.rglob(WEIGHTS)] == [self.files[WEIGHTS]]
