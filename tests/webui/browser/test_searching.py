import re

import pytest
from playwright.sync_api import expect

from tests.webui.browser.looking import DARK_PHONE, assert_accessible, causing, search
from tests.webui.samples import add
from webui.pages import search as search_page

POSITIONS = "tiles => tiles.map(tile => [tile.offsetLeft, tile.offsetTop, tile.offsetWidth])"


@pytest.fixture
def photos(library):
    add(library, "chelsea", tags=["cat", "new york"], taken="2019:07:14")
    add(library, "chelsea", 1, tags=["cat"], taken="2021:01:02")
    add(library, "rocket", tags=["rocket", "new york"], taken="2021:03:04")


def test_completion_facets_and_order_by_keyboard(page, photos):
    page.goto("/")
    page.keyboard.press("/")
    page.keyboard.type("(cat OR rocket) new y")
    expect(page.get_by_role("option")).to_have_text(re.compile(r"new york \d"))
    assert_accessible(page)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text('(cat OR rocket) "new york"')

    page.get_by_role("link", name="Date").click()
    expect(page.locator(".tile img").first).to_have_attribute("alt", "rocket-0.jpg")
    page.get_by_role("navigation", name="Years").get_by_text("2019").click()
    expect(page.locator(".tile img")).to_have_attribute("alt", "chelsea-0.jpg")


@causing(400)
def test_a_slip_gets_a_suggestion_and_a_fault_is_pointed_at(page, photos):
    page.goto("/search?q=rokcet")
    page.get_by_role("link", name="rocket").click()
    expect(page.get_by_role("img", name="rocket-0.jpg")).to_be_visible()
    search(page, "cat (rocket")
    expect(page.locator("mark")).to_have_text("(")
    expect(page.get_by_role("alert")).to_have_text("This bracket is never closed.")


def test_the_viewer_has_an_address_that_survives_reload_and_back(page, photos):
    page.goto("/search")
    name = page.locator(".viewer h1")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(name).to_have_text("rocket-0.jpg")
    page.keyboard.press("ArrowRight")
    expect(name).to_have_text("chelsea-1.jpg")
    page.reload()
    expect(name).to_have_text("chelsea-1.jpg")
    with page.expect_download() as download:
        page.keyboard.press("d")
    assert download.value.suggested_filename == "chelsea-1.jpg"

    page.go_back()
    expect(name).to_have_count(0)
    expect(page.get_by_role("link", name="chelsea-1.jpg")).to_be_focused()
    page.go_forward()
    expect(name).to_have_text("chelsea-1.jpg")
    page.keyboard.press("Escape")
    expect(page).to_have_url("/search")


@pytest.mark.parametrize("device", [DARK_PHONE])
def test_a_swipe_shows_the_next_photo(page, photos):
    page.goto("/search")
    page.get_by_role("img", name="rocket-0.jpg").tap()
    expect(page.locator(".viewer h1")).to_have_text("rocket-0.jpg")
    devtools = page.context.new_cdp_session(page)
    for step, places in [("touchStart", [300]), ("touchMove", [100]), ("touchEnd", [])]:
        points = [{"x": x, "y": 100} for x in places]
        devtools.send("Input.dispatchTouchEvent", {"type": step, "touchPoints": points})
    expect(page.locator(".viewer h1")).to_have_text("chelsea-1.jpg")


def test_the_grid_scrolls_on_without_jumps_and_keeps_its_place(page, library, monkeypatch):
    monkeypatch.setattr(search_page, "PHOTOS_A_PAGE", 20)
    for variant in range(60):
        add(library, ["chelsea", "astronaut", "coffee"][variant % 3], variant, taken="2019:07:14")
    page.set_viewport_size({"width": 800, "height": 400})
    page.goto("/search")
    tiles = page.locator(".tile")
    before = tiles.evaluate_all(POSITIONS)
    assert len(before) < 60
    while tiles.count() < 60:
        page.mouse.wheel(0, 500)
    full_rows = [place for place in before if place[1] < before[-1][1]]
    assert tiles.evaluate_all(POSITIONS)[: len(full_rows)] == full_rows
    expect(page.get_by_role("heading", name="July 2019")).to_have_count(1)

    tiles.last.scroll_into_view_if_needed()
    page.get_by_role("link", name="Status").click()
    page.go_back()
    expect(tiles.nth(59)).to_be_in_viewport()
