"""The whole site while its search server is away: PostgreSQL, Redis and a Celery worker."""

import select
import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.waiting import eventually
from tests.webui.browser.looking import causing, follow, payload, search, typed_tags
from tests.webui.samples import jpeg


class Cable(socketserver.ThreadingTCPServer):
    """Leads to a server that other tests need too, and can be pulled."""

    daemon_threads = True
    plugged = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), None)
        self.far_end = urlsplit(url).hostname, urlsplit(url).port
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def finish_request(self, near, _):
        with suppress(OSError), socket.create_connection(self.far_end) as far:
            while True:
                source = select.select([near, far], [], [])[0][0]
                if not (self.plugged and (data := source.recv(65536))):
                    return
                (far if source is near else near).sendall(data)


@pytest.fixture
def cable(site_settings):
    with Cable(site_settings.search_url) as cable:
        threading.Thread(target=cable.serve_forever, daemon=True).start()
        yield cable
        cable.shutdown()


@pytest.fixture
def settings(site_settings, cable):
    return replace(site_settings, search_url=cable.url)


@pytest.fixture
def worker_settings(settings):
    return settings


@causing(503)
def test_uploading_and_correcting_go_on_while_search_is_unavailable(page, cable):
    cable.plugged = False
    page.goto("/upload")
    page.get_by_label("Choose photos").set_input_files(payload("cat.jpg", jpeg()))
    page.get_by_role("button", name="Upload 1 photo").click()
    expect(page.locator("#tally")).to_have_text("1 done")
    page.get_by_role("img", name="cat.jpg").click()
    expect(page.locator("#about")).to_contain_text("×")
    expect(page.locator("#about")).not_to_contain_text("by me")
    page.get_by_label("Add a tag").fill("Minka")
    page.keyboard.press("Enter")
    expect(page.locator(".ranked [data-source=owner] a")).to_have_text(["Minka"])
    assert typed_tags(page, 1) == {"Minka"}
    page.goto("/")
    expect(page.get_by_text("Search is unavailable")).to_be_visible()
    search(page, "minka")
    expect(page.get_by_role("alert")).to_contain_text("Search is unavailable")
    expect(page.get_by_label("Search", exact=True)).to_have_value("minka")

    cable.plugged = True
    eventually(lambda: not page.request.get("/api/v1/status").json()["queue"])
    follow(page.get_by_role("link", name="Try again"))
    page.get_by_role("img", name="cat.jpg").click()
    expect(page.locator("#reasons")).to_contain_text("Minka ranks 1 of")
    assert set(page.request.get("/readyz").json().values()) == {"ok"}
