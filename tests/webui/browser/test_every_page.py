import pytest
from playwright.sync_api import expect

from indexer.access.editing import Editor
from indexer.pipeline.waiting import finish_work
from tests.webui.browser.looking import DARK_PHONE, DESKTOP, assert_accessible, causing
from tests.webui.samples import add

LONG = "Donaudampfschifffahrtsgesellschaftskapitän" * 3
PAGES = [
    *("/", "/search", "/search?q=cat", f"/search?q={LONG}", "/search?q=(", "/batches", "/photos/1"),
    *("/tags", "/review?tag=cat", "/upload", "/trash", "/status", "/setup", "/help", "/nothing"),
]


@causing(400, 404)
@pytest.mark.parametrize("device", [DESKTOP, DARK_PHONE], ids=["desktop", "dark phone"])
def test_every_page_is_accessible_and_fits_the_screen(page, library):
    add(library, tags=["cat", LONG], taken="2019:07:14", filename=f"{LONG}.jpg")
    add(library, variant=1)
    Editor(library, None).trash([add(library, "rocket").id])
    finish_work(library)
    for path in PAGES:
        page.goto(path)
        assert_accessible(page)


def test_the_front_page_fills_in_as_photos_arrive(page, library):
    with page.expect_response("**/api/v1/status"):
        page.goto("/")
    expect(page.get_by_role("heading", name="Add your first photos")).to_be_visible()
    add(library, tags=["cat"])
    expect(page.locator(".posters")).to_contain_text("cat")
