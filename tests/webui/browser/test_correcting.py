import pytest
from playwright.sync_api import expect

from indexer.access.editing import Editor
from indexer.pipeline.waiting import finish_work
from tests.webui.browser.looking import assert_accessible, follow, typed_tags
from tests.webui.samples import add

MARKUP = "<img src=x onerror=alert(1)> & \"quotes'"


@pytest.fixture
def cats(library):
    return [add(library, variant=variant, tags=["cat"]).id for variant in range(3)]


def test_a_tag_is_added_rejected_and_restored_by_keyboard(page, cats):
    page.goto(f"/search?q=cat&photo={cats[0]}")
    typed = page.locator(".ranked [data-source=owner] a")
    expect(typed).to_have_text(["cat"])
    page.keyboard.press("t")
    page.keyboard.type(f"{MARKUP}\n")
    expect(typed).to_have_count(2)
    assert_accessible(page)
    page.keyboard.press("Escape")
    page.keyboard.press("n")
    expect(typed).to_have_text([MARKUP])
    assert typed_tags(page, cats[0]) == {MARKUP}
    page.keyboard.press("z")
    expect(typed).to_have_count(2)
    page.keyboard.press("z")
    expect(typed).to_have_text(["cat"])


def test_a_selection_is_tagged_deleted_and_restored(page, cats):
    page.goto("/search?q=cat")
    tiles, toast = page.locator(".tile"), page.locator("#toast")
    tiles.first.get_by_role("checkbox").click()
    tiles.last.click(modifiers=["Shift"])
    expect(page.locator("#selection output")).to_have_text("3 selected")
    assert_accessible(page)
    page.keyboard.press("t")
    page.keyboard.type("Minka\n")
    expect(toast).to_contain_text("Added “Minka” on 3 photos.")
    assert [typed_tags(page, id) for id in cats] == [{"cat", "Minka"}] * 3

    page.keyboard.press("x")
    page.keyboard.press("Delete")
    expect(tiles.last).to_have_attribute("data-mark", "deleted")
    follow(page.get_by_role("link", name="Trash"))
    page.get_by_role("button", name="Select", exact=True).click()
    tiles.click()
    page.get_by_role("button", name="Restore").click()
    expect(toast).to_contain_text("Restored 1 photo.")
    page.goto("/search?q=minka")
    expect(tiles).to_have_count(3)


def test_the_trash_is_emptied_only_after_a_question(page, library, cats):
    Editor(library, None).trash(cats)
    page.goto("/trash")
    page.once("dialog", lambda question: question.dismiss())
    page.get_by_role("button", name="Empty the trash").click()
    assert len(page.request.get("/api/v1/trash").json()["photos"]) == 3
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Empty the trash").click()
    expect(page.get_by_role("heading", name="The trash is empty")).to_be_visible()


def test_a_tag_is_renamed_and_that_is_undone(page, cats):
    page.goto("/tags")
    frequent = page.locator("#frequent li > a:first-child")
    follow(page.locator("#frequent").get_by_label("Rename cat"))
    page.get_by_label("New name").fill("Katze")
    page.keyboard.press("Enter")
    expect(frequent).to_have_text(["Katze"])
    page.get_by_role("button", name="Undo").click()
    expect(frequent).to_have_text(["cat"])


def test_a_review_takes_answers_by_key_and_says_what_changed(page, library):
    for variant in range(3):
        add(library, "chelsea", variant, tags=["Minka"] if variant == 0 else [])
        add(library, "rocket", variant)
    finish_work(library)
    page.goto("/search?q=minka")
    follow(page.get_by_role("link", name="Review"))
    questions = page.locator(".question")
    expect(questions.first.get_by_role("link")).to_be_focused()
    assert_accessible(page)
    first, second = (int(questions.nth(n).get_attribute("data-photo")) for n in (0, 1))
    page.keyboard.press("y")
    page.keyboard.press("n")

    outcome = page.locator("#outcome output")
    expect(outcome).to_contain_text("You confirmed 1 and rejected 1. The tag now finds")
    assert (typed_tags(page, first), typed_tags(page, second)) == ({"Minka"}, set())
    total = page.request.get("/api/v1/search?q=minka").json()["total"]
    expect(outcome).to_contain_text(f"finds {total} photos")
    page.get_by_role("link", name="Next round").click()
    expect(outcome).to_contain_text("2 confirmed, 1 rejected")
    expect(page.locator(f"[data-photo='{first}'], [data-photo='{second}']")).to_have_count(0)
