"""A double click, or a second press while the network is slow, does what one press does."""

from playwright.sync_api import expect

from indexer.accounts import Accounts
from tests.webui.browser.looking import double_click, sign_in, typed_tags, without_workers
from tests.webui.samples import PASSWORD, add

pytestmark = without_workers


def test_in_the_grid_and_the_viewer(page, library, users):
    photo = add(library, tags=["cat", "sofa"], owner="ana")
    page.goto(f"/search?q=batch:{photo.batch}")
    sign_in(page, "ana")
    results, viewer = page.url, page.locator(".viewer")
    typed = page.locator(".ranked [data-source=owner]")
    stop = page.get_by_role("button", name="Stop sharing")
    double_click(page.get_by_role("button", name="Share with all users"), stop.wait_for)

    page.locator(".tile").dblclick()
    double_click(typed.first.get_by_title("Reject"), lambda: expect(typed).to_have_count(1))
    double_click(page.get_by_label("Close"), lambda: expect(viewer).to_have_count(0))
    expect(page).to_have_url(results)
    page.locator(".tile").dblclick()
    viewer.wait_for()
    page.go_back()
    expect(page).to_have_url(results)
    expect(stop).to_be_visible()
    assert len(typed_tags(page, photo.id)) == 1


def test_in_forms(page, library):
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    page.goto("/setup")
    page.get_by_label("Name").fill("ana")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Make the account").dblclick(delay=20)
    expect(page).to_have_url("/")

    page.goto("/account")
    held = []
    page.route("**/tokens", lambda route: held.append(route))
    page.get_by_label("What it is for").fill("backups")
    with page.expect_request("**/tokens"):
        page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Make a token").click()
    held[0].continue_()
    expect(page.locator("#tokens li")).to_have_count(1)
    assert (len(sent), len(Accounts(library).tokens("ana"))) == (2, 1)
