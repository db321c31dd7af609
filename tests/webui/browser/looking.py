"""What browser tests share."""

from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.webui.samples import PASSWORD

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
DARK_PHONE = {
    "viewport": {"width": 360, "height": 740},
    "color_scheme": "dark",
    "is_mobile": True,
    "has_touch": True,
}
# The status of a request that the network dropped.
NO_ANSWER = 0

on_a_phone = pytest.mark.parametrize("device", [DARK_PHONE], ids=["phone"])
in_both_set_ups = pytest.mark.parametrize("settings", ["embedded", "servers"], indirect=True)
without_workers = pytest.mark.parametrize("workers", [False], ids=["no workers"])


def causing(*statuses):
    """Marks a test that means to get these error statuses."""

    def mark(test):
        test.statuses = statuses
        return test

    return mark


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    serious = [
        (each["id"], [node["html"] for node in each["nodes"]][:3])
        for each in violations
        if each["impact"] in ("serious", "critical")
    ]
    assert serious == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def payload(name, content, media_type="image/jpeg"):
    return {"name": name, "mimeType": media_type, "buffer": content}


def follow(link):
    """Clicks, and waits for the next page's scripts too."""
    with link.page.expect_navigation():
        link.click()


def search(page, query):
    box = page.get_by_label("Search", exact=True)
    box.fill(query)
    with page.expect_navigation():
        box.press("Enter")


def typed_tags(page, photo_id):
    tags = page.request.get(f"/api/v1/photos/{photo_id}").json()["tags"]
    return {tag["name"] for tag in tags if tag["source"] == "owner"}


def sign_in(page, name, password=PASSWORD):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    with page.expect_navigation():
        page.keyboard.press("Enter")


@contextmanager
def offline(page):
    page.context.set_offline(True)
    yield
    page.context.set_offline(False)


def double_click(target, between=lambda: None):
    """As a person does: the page has time to change under the pointer."""
    target.hover()
    for count in (1, 2):
        target.page.mouse.down(click_count=count)
        target.page.mouse.up(click_count=count)
        if count == 1:
            between()
