import pytest

from indexer.accounts import ATTEMPTS_PER_PAIR, Accounts
from tests.webui.clients import csrf_token, found, signed_in, with_token
from tests.webui.samples import PASSWORD, add
from webui.app import create_app


def test_the_first_account_takes_over_the_library_and_ends_free_entry(app, client, library):
    photo = add(library, tags=["cat"])
    assert client.post("/setup", data={"name": "ana", "password": PASSWORD}).location == "/"
    assert found(client, "cat owner:ana") == [photo.id]
    assert app.test_client().get("/").location == "/login"


def test_an_exposed_library_gives_its_first_account_only_for_the_code(library):
    client = create_app(library, exposed=True, setup_code="ab12-cd34").test_client()
    assert "Set-up code" in client.get("/", follow_redirects=True).text
    for name, code in [
        ("eve", ""),
        ("eve", "ab12-0000"),
        ("ana", " AB12-CD34"),
        ("ben", "ab12-cd34"),
    ]:
        client.post("/setup", data={"name": name, "password": PASSWORD, "code": code})
    assert [user.name for user in Accounts(library).users()] == ["ana"]


def test_the_way_back_after_signing_in_stays_on_the_site(client, users):
    for wanted, reached in {
        "/search?q=cat": "/search?q=cat",
        "//other.example": "/",
        "/\\other.example": "/",
        "/\t/other.example": "/",
        "https://other.example": "/",
    }.items():
        form = {"name": "ana", "password": PASSWORD}
        assert client.post("/login", query_string={"next": wanted}, data=form).location == reached


def test_guessing_is_cut_short(client, users):
    guesses = ["a wrong guess"] * ATTEMPTS_PER_PAIR + [PASSWORD]
    answers = [client.post("/login", data={"name": "ana", "password": each}) for each in guesses]
    assert [answer.status_code for answer in answers] == [403] * ATTEMPTS_PER_PAIR + [429]
    assert "Try again in 15 minutes" in answers[-1].text


@pytest.mark.parametrize("name", ["", "a\0b", "x" * 5000])
def test_an_impossible_name_is_just_refused(client, users, name):
    assert client.post("/login", data={"name": name, "password": PASSWORD}).status_code in (
        400,
        403,
    )


def test_signing_out_ends_the_session_on_the_server(app, users):
    browser, copy = app.test_client(), app.test_client()
    answer = browser.post("/login", data={"name": "ana", "password": PASSWORD})
    copy.set_cookie(*answer.headers["Set-Cookie"].split(";")[0].split("="))
    assert copy.get("/api/v1/account").json["name"] == "ana"
    browser.post("/logout")
    assert copy.get("/api/v1/account").status_code == 401


def test_a_new_password_signs_out_the_other_browsers(app, users):
    here, elsewhere = signed_in(app, "ana"), signed_in(app, "ana")
    change = {"current": PASSWORD, "new": "battery staple"}
    here.put("/api/v1/account/password", json=change, headers={"X-CSRF-Token": csrf_token(here)})
    assert here.get("/api/v1/account").status_code == 200
    assert elsewhere.get("/api/v1/account").status_code == 401


def test_somebody_who_is_signed_in_is_sent_on_from_the_form(app, users):
    assert signed_in(app, "ana").get("/login?next=/tags").location == "/tags"


def test_another_site_cannot_sign_a_user_out(app, users):
    browser = signed_in(app, "ana")
    assert browser.post("/logout", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert browser.get("/api/v1/account").status_code == 200


def test_a_token_needs_a_label(app, library, users):
    answer = with_token(app, library, "ana").post("/api/v1/tokens", json={"label": " \t"})
    assert answer.status_code == 400


def test_an_administrator_cannot_reset_their_own_password_without_it(app, library, users):
    ana = with_token(app, library, "ana")
    answer = ana.put("/api/v1/users/ANA/password", json={"password": "battery staple"})
    assert "current one" in answer.json["error"]["message"]
