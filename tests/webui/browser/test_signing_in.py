from playwright.sync_api import expect

from indexer.accounts import ATTEMPTS_PER_PAIR
from tests.webui.browser.looking import assert_accessible, causing, follow, sign_in, without_workers
from tests.webui.samples import PASSWORD, add

pytestmark = without_workers


@causing(403)
def test_from_no_accounts_to_a_batch_shared_with_a_second_user(page, library):
    add(library, tags=["cat"])
    page.goto("/")
    follow(page.get_by_role("link", name="Account"))
    sign_in(page, "ana")
    follow(page.locator(".card"))
    page.get_by_role("button", name="Share with all users").click()
    expect(page.get_by_role("button", name="Stop sharing")).to_be_visible()

    page.goto("/account")
    page.get_by_label("Name").fill("ben")
    page.get_by_label("Their password").fill(PASSWORD)
    page.get_by_role("button", name="Add user").click()
    expect(page.locator("#users")).to_contain_text("ben")
    assert_accessible(page)
    page.get_by_role("button", name="Sign out").click()
    expect(page).to_have_url("/login")

    page.goto("/search?q=cat")
    sign_in(page, "ben", "a wrong guess")
    expect(page.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    assert_accessible(page)
    sign_in(page, "ben")
    expect(page).to_have_url("/search?q=cat")
    expect(page.locator(".tile")).to_have_count(1)


def test_a_token_works_from_a_new_password_until_it_is_revoked(page, users, client):
    page.goto("/account")
    sign_in(page, "ana")
    page.get_by_label("Current password").fill(PASSWORD)
    new = page.get_by_label("New password")
    new.fill("battery staple")
    page.get_by_role("button", name="Show").first.click()
    expect(new).to_have_attribute("type", "text")
    new.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Changed your password")
    expect(new).to_have_attribute("type", "password")

    page.get_by_label("What it is for").fill("backups")
    page.keyboard.press("Enter")
    secret = page.get_by_label("Copy it now")
    expect(secret).to_be_visible()
    headers = {"Authorization": f"Bearer {secret.input_value()}"}
    assert client.get("/api/v1/account", headers=headers).json["name"] == "ana"
    page.get_by_role("button", name="Revoke backups").click()
    expect(page.locator("#tokens li")).to_have_count(0)
    expect(secret).to_be_hidden()
    assert client.get("/api/v1/account", headers=headers).status_code == 401


@causing(403)
def test_a_tab_goes_on_working_after_a_password_change_in_another(page, users):
    page.goto("/account")
    sign_in(page, "ana")

    def change_password(current, new):
        with page.context.new_page() as other:
            other.goto("/account")
            other.get_by_label("Current password").fill(current)
            other.get_by_label("New password").fill(new)
            other.keyboard.press("Enter")
            expect(other.locator("#toast")).to_contain_text("Changed your password")

    change_password(PASSWORD, "battery staple")
    page.get_by_label("What it is for").fill("backups")
    page.keyboard.press("Enter")
    expect(page.locator("#tokens li")).to_have_count(1)
    change_password("battery staple", PASSWORD)
    follow(page.get_by_role("button", name="Sign out"))
    assert page.request.get("/api/v1/account").status == 401


@causing(403)
def test_a_tab_does_not_act_for_another_user_who_signed_in_since(page, users):
    page.goto("/account")
    sign_in(page, "ana")
    page.request.post("/login", form={"name": "ben", "password": PASSWORD})
    page.get_by_label("What it is for").fill("backups")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("This page is out of date.")
    assert page.request.get("/api/v1/tokens").json()["tokens"] == []


def test_an_administrator_lets_a_locked_out_user_back_in(page, users, client):
    def attempt(password):
        return client.post("/login", data={"name": "ben", "password": password}).status_code

    assert [attempt("a wrong guess") for _ in range(ATTEMPTS_PER_PAIR + 1)][-1] == 429
    page.goto("/account")
    sign_in(page, "ana")
    page.get_by_role("combobox", name="User").select_option(label="ben")
    page.get_by_label("Replacement").fill("battery staple")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Set the password")
    assert attempt("battery staple") == 303
