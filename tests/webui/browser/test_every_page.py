import pytest
from playwright.sync_api import expect

from indexer.access.editing import Editor
from indexer.pipeline.waiting import finish_work
from indexer.pipeline.worker import Worker
from tests.webui.browser.looking import (
    DARK_PHONE,
    DESKTOP,
    assert_accessible,
    causing,
    on_a_phone,
    without_workers,
)
from tests.webui.samples import add

LONG = "Donaudampfschifffahrtsgesellschaftskapitän" * 3
LINES_OF_LABELS = """links => links.map(link => {
  const label = new Range();
  label.selectNode(link.lastChild);
  return label.getClientRects().length;
})"""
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


@without_workers
def test_the_front_page_fills_in_with_photos_that_came_as_it_loaded(page, library):
    def add_first(route):
        add(library, tags=["cat"])
        route.continue_()

    page.route("**/api/v1/status", add_first, times=1)
    page.goto("/")
    expect(page.locator(".posters")).to_contain_text("cat")


@without_workers
def test_the_count_moves_while_photos_are_looked_at(page, library):
    for variant in range(2):
        add(library, variant=variant)
    page.goto("/help")
    expect(page.locator("#progress")).to_have_text("Looking at 2 photos…")
    Worker(library).step()
    expect(page.locator("#progress")).to_have_text("Tagging 2 photos…")


@on_a_phone
@without_workers
def test_the_count_covers_nothing_and_large_text_breaks_no_label(page, library):
    add(library)
    devtools = page.context.new_cdp_session(page)
    devtools.send("Page.setFontSizes", {"fontSizes": {"standard": 24}})
    page.goto("/")
    expect(page.locator("#progress")).to_be_visible()
    pill, header = (page.locator(each).bounding_box() for each in ("#progress", ".top"))
    assert pill["y"] + pill["height"] <= header["height"]
    assert page.locator(".places a").evaluate_all(LINES_OF_LABELS) == [1] * 7
    assert_accessible(page)
