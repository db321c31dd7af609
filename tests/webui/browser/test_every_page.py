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
BROKEN_WORDS = """() => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const [word, broken] = [new Range(), []];
  while (texts.nextNode()) {
    for (const { 0: text, index } of texts.currentNode.data.matchAll(/(?<!\\S)[a-z]{2,12}\\b/gi)) {
      word.setStart(texts.currentNode, index);
      word.setEnd(texts.currentNode, index + text.length);
      if (new Set([...word.getClientRects()].map((line) => line.top)).size > 1) broken.push(text);
    }
  }
  return broken;
}"""
PAGES = [
    *("/", "/search", "/search?q=cat", f"/search?q={LONG}", "/search?q=(", "/batches", "/photos/1"),
    *("/tags", "/review?tag=cat", "/upload", "/trash", "/status", "/setup", "/help", "/nothing"),
]


@pytest.fixture
def photos(library):
    add(library, tags=["cat", LONG], taken="2019:07:14", filename=f"{LONG}.jpg")
    add(library, variant=1)
    Editor(library, None).trash([add(library, "rocket").id])
    finish_work(library)


@causing(400, 404)
@pytest.mark.parametrize("device", [DESKTOP, DARK_PHONE], ids=["desktop", "dark phone"])
@without_workers
def test_every_page_is_accessible_and_fits_the_screen(page, photos):
    for path in PAGES:
        page.goto(path)
        assert_accessible(page)


@causing(400, 404)
@on_a_phone
@without_workers
def test_large_text_breaks_no_word_and_widens_no_page(page, photos):
    devtools = page.context.new_cdp_session(page)
    devtools.send("Page.setFontSizes", {"fontSizes": {"standard": 24}})
    faults = {}
    for path in PAGES:
        page.goto(path)
        width = page.evaluate("document.documentElement.scrollWidth")
        faults[path] = page.evaluate(BROKEN_WORDS), width - page.viewport_size["width"]
    assert {path: found for path, found in faults.items() if any(found)} == {}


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
def test_the_count_stays_in_the_header(page, library):
    add(library)
    page.goto("/")
    expect(page.locator("#progress")).to_be_visible()
    pill, header = (page.locator(each).bounding_box() for each in ("#progress", ".top"))
    assert pill["y"] + pill["height"] <= header["height"]
    assert_accessible(page)
