from playwright.sync_api import expect

from indexer.catalog.jobs import Urgency
from indexer.pipeline.waiting import finish_work
from tests.scenes import upload
from tests.webui.browser.looking import without_workers


@without_workers
def test_the_tags_page_follows_a_long_rename(page, library, monkeypatch):
    monkeypatch.setattr("indexer.access.editing.MAX_PHOTOS", 1)
    for take in range(2):
        upload(library, None, "dog", take, tags=["Rx"])
    finish_work(library)
    page.goto("/tags?rename=Rx")
    page.get_by_label("New name").fill("Rex")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Renaming it on 2 photos.")
    expect(page.locator("#progress")).to_have_text("Finishing an edit…")
    finish_work(library, least=Urgency.WAITED_FOR)
    expect(page.locator("#frequent li > a:first-child")).to_have_text(["Rex"])
    expect(page.locator("#progress")).to_be_hidden()
