import pytest
from playwright.sync_api import expect

from tests.webui.browser.looking import NO_ANSWER, causing, offline, typed_tags, without_workers
from tests.webui.samples import add

pytestmark = without_workers


@pytest.fixture
def typed(page, library):
    """The owner's tags in an open viewer, where "one" and then "two" have just been added."""
    page.goto(f"/search?photo={add(library).id}")
    typed = page.locator(".ranked [data-source=owner] a")
    page.get_by_label("Add a tag").press_sequentially("one\ntwo\n")
    expect(typed).to_have_count(2)
    return typed


@causing(NO_ANSWER)
def test_a_tag_that_did_not_arrive_stays_in_the_box(page, typed):
    box = page.get_by_label("Add a tag")
    with offline(page):
        box.fill("three")
        box.press("Enter")
        expect(page.locator("#toast")).to_contain_text("cannot be reached")
        expect(box).to_have_value("three")
    box.press("Enter")
    expect(typed).to_have_count(3)


@causing(NO_ANSWER, 404)
@pytest.mark.parametrize("arrives", [False, True], ids=["request lost", "answer lost"])
def test_an_undo_that_failed_is_still_the_next(page, typed, arrives):
    def lose(route):
        if arrives:
            route.fetch()
        route.abort()

    page.route("**/edits/*", lose, times=1)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#toast")).to_contain_text("Not undone.")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#toast")).to_contain_text("Undone: Added “two”.")
    assert typed_tags(page, 1) == {"one"}


def test_undo_waits_for_the_change_before_it(page, typed):
    held = []
    page.route("**/edits", lambda route: held.append(route))
    with page.expect_request("**/edits"):
        page.get_by_label("Reject one").click()
    page.keyboard.press("z")
    held[0].continue_()
    expect(page.locator("#toast")).to_contain_text("Undone: Rejected “one”.")
    assert typed_tags(page, 1) == {"one", "two"}


@causing(NO_ANSWER)
def test_a_page_that_could_not_be_redrawn_catches_up(page, typed):
    page.route("**/photos/1", lambda route: route.abort(), times=1)
    page.get_by_label("Reject one").click()
    expect(typed).to_have_text(["two"])
