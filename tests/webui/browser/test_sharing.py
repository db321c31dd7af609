from playwright.sync_api import expect

from indexer.access.editing import Editor
from tests.webui.browser.looking import (
    assert_accessible,
    causing,
    in_both_set_ups,
    sign_in,
    without_workers,
)
from tests.webui.samples import add


@in_both_set_ups
def test_a_batch_a_photo_and_a_selection_are_shared_and_withheld(page, library, users):
    for variant in range(3):
        add(library, variant=variant, owner="ana")
    page.goto("/search?q=batch:1")
    sign_in(page, "ana")
    marked, facts = page.get_by_role("img", name="Shared"), page.locator("#batch-facts")
    page.get_by_role("button", name="Share with all users").click()
    expect(facts).to_have_text("3 photos · shared")
    expect(marked).to_have_count(3)

    page.locator(".tile a").first.click()
    page.get_by_role("button", name="Withhold").click()
    expect(page.locator("#consent")).to_contain_text("Only you see this photo.")
    expect(facts).to_have_text("3 photos · 2 shared")
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(marked).to_have_count(2)
    expect(page.get_by_role("button", name="Share 1 more")).to_be_visible()

    page.get_by_role("button", name="Stop sharing").click()
    expect(marked).to_have_count(0)
    page.get_by_role("button", name="Select", exact=True).click()
    page.locator(".tile").last.click()
    assert_accessible(page)
    page.get_by_role("button", name="Share", exact=True).click()
    expect(facts).to_have_text("3 photos · 1 shared")
    expect(marked).to_have_count(1)


@causing(404)
@without_workers
def test_another_users_photos_cannot_be_selected_and_leave_no_copy_in_the_cache(
    page, library, users
):
    photo = add(library, owner="ana")
    Editor(library, "ana").share(photo.batch, True)
    page.goto(f"/search?q=batch:{photo.batch}")
    sign_in(page, "ben")
    expect(page.locator(".tile")).to_have_count(1)
    expect(page.get_by_role("button", name="Select", exact=True)).to_have_count(0)

    preview = page.locator(".tile img").get_attribute("src").replace("thumbnail", "preview")
    fetch = "address => fetch(address).then(answer => answer.blob().then(() => answer.status))"
    assert page.evaluate(fetch, preview) == 200
    Editor(library, "ana").share(photo.batch, False)
    assert page.evaluate(fetch, preview) == 404
