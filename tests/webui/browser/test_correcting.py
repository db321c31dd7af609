import pytest
from playwright.sync_api import expect

from indexer.access.editing import Editor
from indexer.pipeline.waiting import finish_work
from tests.scenes import found, upload
from tests.webui.browser.looking import (
    assert_accessible,
    follow,
    in_both_set_ups,
    typed_tags,
    without_workers,
)
from tests.webui.clients import upload as send
from tests.webui.samples import add, jpeg
from webui.pages import search as search_page

MARKUP = "<img src=x onerror=alert(1)> & \"quotes'"


@pytest.fixture
def cats(library):
    return [add(library, variant=variant, tags=["cat"]).id for variant in range(3)]


@in_both_set_ups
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


@without_workers
def test_a_selection_is_tagged(page, cats):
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


@without_workers
def test_all_takes_the_results_that_have_not_been_loaded(page, library, cats, monkeypatch):
    monkeypatch.setattr(search_page, "PHOTOS_A_PAGE", 2)
    other = add(library, "rocket", tags=["rocket"]).id
    page.route("**/search?*cursor=*", lambda route: None)
    page.goto("/search?q=cat")
    page.get_by_role("button", name="Select", exact=True).click()
    page.get_by_role("button", name="All", exact=True).click()
    expect(page.locator("#selection output")).to_have_text("3 selected")
    expect(page.locator(".tile :checked")).to_have_count(2)
    page.get_by_label("Tag", exact=True).fill("Minka")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("on 3 photos")
    assert ["Minka" in typed_tags(page, id) for id in (*cats, other)] == [True] * 3 + [False]


@without_workers
def test_commas_part_tags_in_the_viewer_as_they_do_on_upload(page, client):
    text = 'Oma, "Rome, GA",, "the ""Rex""", 6" nail'
    answer = send(client, {"a.jpg": jpeg()}, tags=text).json
    bare = send(client, {"b.jpg": jpeg("rocket")}).json["photos"][0]["id"]
    page.goto(f"/photos/{bare}")
    page.get_by_label("Add a tag").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator(".ranked [data-source=owner]")).to_have_count(4)
    assert typed_tags(page, bare) == typed_tags(page, answer["photos"][0]["id"])


@pytest.fixture
def dogs(library):
    """Four takes of one dog in one batch, so that a tag spreads among them."""
    ids = [upload(library, None, "dog", take, group="walk") for take in range(4)]
    for scene in ("sea", "hill", "town"):
        upload(library, None, scene)
    finish_work(library)
    return ids


@without_workers
@pytest.mark.parametrize("verdict", ["Reject", "Confirm"])
def test_an_inferred_tag_is_back_in_the_open_viewer_after_undo(page, library, dogs, verdict):
    Editor(library, None).tag(dogs[:1], add=["Rex"])
    finish_work(library)
    page.goto(f"/search?photo={dogs[1]}")
    inferred = page.locator("#tags > .ranked li:not([data-source=owner])", has_text="Rex")
    inferred.get_by_label(f"{verdict} Rex").click()
    expect(inferred).to_have_count(0)
    finish_work(library)
    with page.expect_response(f"**/photos/{dogs[1]}"):
        page.get_by_role("button", name="Undo").click()
    finish_work(library)
    expect(inferred).to_have_count(1)


def test_a_tag_says_what_followed_it_and_can_be_kept_to_the_chosen(page, library, dogs):
    page.goto(f"/search?photo={dogs[0]}")
    page.get_by_label("Add a tag").fill("Rex")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("3 other photos of the same batch followed.")
    page.get_by_role("button", name="Keep to this one").click()
    expect(page.locator("#toast")).to_contain_text("Rejected “Rex” on 3 photos.")
    finish_work(library)
    assert found(library, "rex") == ["dog0.jpg"]


@without_workers
def test_a_review_offers_to_rename_only_what_was_typed(page, library, dogs):
    Editor(library, None).tag(dogs[:1], remove=["Rex"])
    page.goto("/review?tag=rex")
    expect(page.get_by_role("link", name="See its photos")).to_be_visible()
    expect(page.get_by_role("link", name="Rename")).to_have_count(0)
    Editor(library, None).tag(dogs[1:2], add=["Rex"])
    page.reload()
    expect(page.get_by_role("link", name="Rename")).to_be_visible()


@without_workers
def test_a_tag_is_renamed_and_that_is_undone(page, library, cats):
    Editor(library, None).tag(cats[:1], remove=["cat"])
    page.goto("/tags")
    frequent = page.locator("#frequent li > a:first-child")
    follow(page.locator("#frequent").get_by_label("Rename cat"))
    page.get_by_label("New name").fill("Katze")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Renamed it on 2 photos.")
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
