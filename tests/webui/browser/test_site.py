"""The whole site: Chromium, the web app, PostgreSQL, Redis, a Celery worker, a search server."""

import pytest
from playwright.sync_api import expect

from indexer.library import Library
from tests.webui.browser.looking import payload, search
from tests.webui.clients import serving
from tests.webui.samples import jpeg


@pytest.fixture
def address(site_settings, celery_worker):
    """No thread of this process takes up work, so only the worker can tag a photo."""
    with Library(site_settings) as library, serving(library) as address:
        yield address


def test_an_upload_is_tagged_by_the_worker_and_found_by_its_tag(page):
    page.goto("/upload")
    page.get_by_label("Choose photos").set_input_files(payload("cat.jpg", jpeg()))
    page.get_by_label("Tags for all of them").fill("Minka")
    page.get_by_role("button", name="Upload 1 photo").click()
    expect(page.locator("#tally")).to_have_text("1 done")
    assert page.request.get("/api/v1/photos/1").json()["state"] == "tagged"

    search(page, "minka")
    page.get_by_role("img", name="cat.jpg").click()
    expect(page.locator("#reasons")).to_contain_text("Minka ranks 1 of")
    ready = page.request.get("/readyz").json()
    assert ready == dict.fromkeys(["folder", "catalog", "search", "broker"], "ok")
