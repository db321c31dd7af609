from playwright.sync_api import expect

from indexer.access.editing import Editor
from tests import scenes
from tests.webui.browser.looking import assert_accessible, follow, in_both_set_ups, without_workers
from tests.webui.samples import add
from webui.pages import managing


@in_both_set_ups
def test_photos_are_deleted_restored_and_erased(page, library):
    for variant in range(3):
        add(library, variant=variant, tags=["cat"])
    page.goto("/search?q=cat")
    tiles, toast = page.locator(".tile"), page.locator("#toast")
    tiles.first.get_by_role("checkbox").click()
    tiles.nth(1).click()
    page.keyboard.press("Delete")
    expect(page.locator(".tile[data-mark=deleted]")).to_have_count(2)
    follow(page.get_by_role("link", name="Trash"))
    page.get_by_role("button", name="Select", exact=True).click()
    tiles.first.click()
    page.get_by_role("button", name="Restore").click()
    expect(toast).to_contain_text("Restored 1 photo.")

    page.once("dialog", lambda question: question.dismiss())
    page.get_by_role("button", name="Empty the trash").click()
    assert len(page.request.get("/api/v1/trash").json()["photos"]) == 1
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Empty the trash").click()
    expect(toast).to_contain_text("Erased 1 photo.")
    expect(page.get_by_role("heading", name="The trash is empty")).to_be_visible()
    page.goto("/search?q=cat")
    expect(tiles).to_have_count(2)


@without_workers
def test_emptying_says_that_a_folders_photo_stays_and_marks_it(page, library, tmp_path):
    scenes.add(library, scenes.save(tmp_path / "pictures" / "dog.jpg"))
    Editor(library, None).trash([1, add(library).id])
    page.goto("/trash")
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Empty the trash").click()
    expect(page.locator("#toast")).to_contain_text(
        "Erased 1 photo. Those that lie in a folder stay"
    )
    expect(page.locator(".tile")).to_have_text(["In a folder"])
    expect(page.get_by_role("button", name="Empty the trash")).to_have_count(0)
    assert_accessible(page)


@without_workers
def test_all_restores_the_whole_trash_in_parts_and_undo_takes_all_back(page, library, monkeypatch):
    monkeypatch.setattr(managing, "PHOTOS_A_PAGE", 1)
    monkeypatch.setattr("indexer.access.editing.MAX_PHOTOS", 2)
    ids = [add(library, variant=variant).id for variant in range(3)]
    for id in ids:
        Editor(library, None).trash([id])

    def with_small_parts(route):
        script = route.fetch().text().replace("PART = 1000", "PART = 2")
        route.fulfill(body=script, content_type="text/javascript")

    page.route("**/edits.js", with_small_parts)
    page.route("**/trash?cursor=*", lambda route: None)
    page.goto("/trash")
    page.get_by_role("button", name="Select", exact=True).click()
    page.keyboard.press("a")
    page.get_by_role("button", name="Restore").click()
    expect(page.locator("#toast")).to_contain_text("Restored 3 photos.")
    assert page.request.get("/api/v1/trash/ids").json() == {"ids": []}
    page.keyboard.press("z")
    expect(page.locator("#toast")).to_contain_text("Undone")
    assert page.request.get("/api/v1/trash/ids").json() == {"ids": ids[::-1]}


@without_workers
def test_the_viewer_has_a_tag_box_only_outside_the_trash(page, library):
    photo = add(library)
    Editor(library, None).trash([photo.id])
    page.goto(f"/trash?photo={photo.id}")
    box = page.get_by_label("Add a tag")
    page.locator(".viewer").get_by_role("button", name="Restore").click()
    expect(box).to_be_visible()
    page.keyboard.press("Delete")
    expect(box).to_be_hidden()
