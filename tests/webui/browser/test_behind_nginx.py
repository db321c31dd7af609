"""The proxy that docs/web.md describes, with TLS and under a prefix."""

import os
import re
import shutil
import socket
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.needs import require
from tests.servers import Server
from tests.webui.browser.looking import DESKTOP, follow, payload, search, sign_in
from tests.webui.samples import jpeg

DOCS = (Path(__file__).parents[3] / "docs/web.md").read_text(encoding="utf-8")
[SNIPPET] = re.findall(r"```nginx\n(.*?)```", DOCS, re.DOTALL)
FRAME = """
daemon off; pid nginx.pid; events {}
http {
    access_log off; %s
    server {
        listen 127.0.0.1:%d ssl; ssl_certificate site.pem; ssl_certificate_key site.key;
        %s
    }
}
"""


def program(name):
    places = [f"{os.environ.get('TAGRANK_TEST_SERVERS')}/bin", *os.get_exec_path()]
    return require(shutil.which(name, path=os.pathsep.join(places)), name)


class Nginx(Server):
    def __init__(self, folder, upstream):
        self.location = SNIPPET.replace("http://127.0.0.1:8000", upstream)
        super().__init__(folder)

    def prepare(self):
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (self.folder / "nginx.conf").write_text(FRAME % (folders, self.port, self.location))
        options = "-x509 -nodes -newkey rsa:2048 -subj /CN=127.0.0.1 -keyout site.key -out site.pem"
        assert self._spawn([program("openssl"), "req", *options.split()]).wait() == 0

    def command(self):
        return [program("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def answers(self):
        with socket.create_connection(("127.0.0.1", self.port)):
            return True


@pytest.fixture
def device():
    return DESKTOP | {"ignore_https_errors": True}


@pytest.fixture
def library(library, monkeypatch):
    monkeypatch.setenv("TAGRANK_PROXIES", "1")
    monkeypatch.setenv("TAGRANK_SETUP", "1")
    return library


@pytest.fixture
def address(address):
    # Not pytest's folder, which the server's account may not enter.
    with tempfile.TemporaryDirectory() as folder, Nginx(folder, address) as nginx:
        yield f"https://127.0.0.1:{nginx.port}"


def test_from_the_first_account_to_signing_out(capsys, page, address):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/photos/")
    page.get_by_label("Set-up code").fill(re.search(r"code (\S+)", capsys.readouterr().err)[1])
    sign_in(page, "ana")
    [cookie] = page.context.cookies()
    assert (cookie["secure"], cookie["path"]) == (True, "/photos")

    follow(page.get_by_role("link", name="Upload photos"))
    # Above the megabyte that nginx takes by default.
    page.get_by_label("Choose photos").set_input_files(payload("cat.jpg", jpeg() + bytes(2**21)))
    page.get_by_label("Tags for all of them").fill("Minka")
    page.get_by_role("button", name="Upload 1 photo").click()
    expect(page.locator("#tally")).to_have_text("1 done")
    search(page, "minka")
    page.get_by_role("img", name="cat.jpg").click()
    with page.expect_download() as download:
        page.get_by_label("Download the original").click()
    assert download.value.path().stat().st_size > 2**21
    page.get_by_label("Reject Minka").click()
    expect(page.get_by_text("1 rejected tag")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Select", exact=True).click()
    with page.expect_response("**/search/ids?*"):
        page.get_by_role("button", name="All", exact=True).click()

    follow(page.get_by_role("link", name="Account"))
    follow(page.get_by_role("button", name="Sign out"))
    expect(page).to_have_url("/photos/login")
    assert [url for url in asked if not url.startswith(f"{address}/photos/")] == []
