import pytest
from playwright.sync_api import expect

from indexer.pipeline.waiting import finish_work
from tests import scenes
from tests.webui.browser.looking import NO_ANSWER, causing, offline, on_a_phone, without_workers
from tests.webui.samples import add
from webui.pages import search as search_page

pytestmark = without_workers

POSITIONS = "tiles => tiles.map(tile => [tile.offsetLeft, tile.offsetTop, tile.offsetWidth])"


@pytest.fixture
def photos(library):
    add(library, "chelsea", tags=["cat", "new york"], taken="2019:07:14")
    add(library, "chelsea", 1, tags=["cat"], taken="2021:01:02")
    add(library, "rocket", tags=["rocket", "new york"], taken="2021:03:04")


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


@on_a_phone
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


def test_closing_leaves_the_grid_at_the_photo_that_was_shown_last(page, library):
    for variant in range(12):
        add(library, variant=variant)
    page.set_viewport_size({"width": 300, "height": 400})
    page.goto("/search")
    tiles = page.locator(".tile")
    tiles.first.click()
    expect(page.locator(".viewer")).to_be_visible()
    for _ in range(11):
        page.keyboard.press("ArrowRight")
    expect(page.locator(".viewer h1")).to_have_text(tiles.last.locator("img").get_attribute("alt"))
    page.keyboard.press("Escape")
    expect(page).to_have_url("/search")
    page.evaluate("new Promise(requestAnimationFrame)")
    expect(tiles.last).to_be_in_viewport()


def test_the_keys_for_search_and_help_work_in_the_viewer(page, photos):
    page.goto("/search")
    page.locator(".tile").first.click()
    expect(page.locator(".viewer")).to_be_visible()
    page.keyboard.type("/dx")
    expect(page.get_by_label("Search", exact=True)).to_have_value("dx")
    expect(page).to_have_url("/search")
    page.go_forward()
    expect(page.locator(".viewer")).to_be_visible()
    page.keyboard.press("?")
    expect(page).to_have_url("/help")


@causing(404)
def test_a_download_whose_file_is_away_says_so_and_saves_nothing(page, library, tmp_path):
    file = scenes.save(tmp_path / "drive" / "dog.jpg")
    scenes.add(library, file.parent)
    file.parent.rename(tmp_path / "unplugged")
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    page.goto("/photos/1")
    page.get_by_label("Download the original").click()
    expect(page.locator("#toast")).to_contain_text("Is its drive plugged in?")
    assert downloads == []


@causing(NO_ANSWER)
def test_the_address_and_the_picture_agree_while_the_network_is_cut(page, photos):
    page.goto("/search?photo=3")
    expect(page.locator(".viewer h1")).to_have_text("rocket-0.jpg")
    with offline(page):
        page.keyboard.press("ArrowRight")
        expect(page.locator("#toast")).to_contain_text("cannot be reached")
        expect(page).to_have_url("/search?photo=3")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".viewer h1")).to_have_text("chelsea-1.jpg")


@causing(NO_ANSWER)
def test_scrolling_goes_on_after_a_page_was_lost(page, photos, monkeypatch):
    monkeypatch.setattr(search_page, "PHOTOS_A_PAGE", 1)
    page.route("**/search?*cursor=*", lambda route: route.abort(), times=1)
    page.goto("/search")
    expect(page.locator(".tile")).to_have_count(3)


@on_a_phone
def test_a_similar_photo_opens_at_its_top_and_is_large_sideways(page, library):
    for scene, take in [("dog", 0), ("dog", 1), ("sea", 0), ("hill", 0), ("town", 0)]:
        scenes.upload(library, None, scene, take, tags=list("abcdefghij") if scene == "dog" else [])
    finish_work(library)
    page.goto("/search?photo=1")
    page.locator(".similar img").first.tap()
    expect(page.locator(".viewer h1")).to_have_text("dog1.jpg")
    expect(page.locator(".stage")).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 740, "height": 360})
    assert page.locator(".stage").bounding_box()["height"] == 360
