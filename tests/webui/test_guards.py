import pytest

from tests.webui.clients import csrf_token, signed_in
from tests.webui.samples import PASSWORD, add
from webui.app import create_app
from webui.settings import WebSettings


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("127.0.0.1", 200),
        ("[::1]:8000", 200),
        ("other.example", 400),
        ("localhost.other.example:8000", 400),
    ],
)
def test_a_local_library_answers_only_to_local_names(client, host, status):
    assert client.get("/api/v1/search", headers={"Host": host}).status_code == status


def test_allowed_hosts_are_the_only_other_names(library):
    client = create_app(library, WebSettings(allowed_hosts=("photos.example",))).test_client()
    answers = {
        (host, path): client.get(path, headers={"Host": host}).status_code
        for host, path in [
            ("photos.example", "/api/v1/search"),
            ("other.example", "/api/v1/search"),
            ("other.example", "/healthz"),
        ]
    }
    assert list(answers.values()) == [401, 400, 200]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://localhost"}, 200),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://localhost:9000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_another_site_cannot_write_even_without_accounts(client, headers, status):
    assert client.post("/api/v1/trash/empty", headers=headers).status_code == status


@pytest.mark.parametrize(
    "options",
    [{"headers": {"X-Forwarded-For": "192.0.2.1"}}, {"environ_base": {"REMOTE_ADDR": "192.0.2.1"}}],
)
def test_a_visitor_from_elsewhere_is_never_the_operator(client, options):
    assert client.get("/api/v1/search", **options).status_code == 401
    form = {"name": "eve", "password": PASSWORD}
    assert client.post("/setup", data=form, **options).status_code == 403


def test_a_session_writes_only_with_its_own_csrf_token(app, users):
    ana, ben = signed_in(app, "ana"), signed_in(app, "ben")
    statuses = [
        ana.post("/api/v1/trash/empty", headers={"X-CSRF-Token": token}).status_code
        for token in ("", csrf_token(ben), csrf_token(ana))
    ]
    assert statuses == [403, 403, 200]


@pytest.mark.parametrize("path", ["/", "/nothing", "/api/v1/search"])
def test_every_answer_carries_a_strict_policy(client, path):
    policy = client.get(path).headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy


def test_addresses_and_cookies_follow_a_reverse_proxy(library, users):
    photo = add(library, owner="ana", tags=["cat"])
    client = create_app(library, WebSettings(proxies=1)).test_client()
    client.environ_base |= {
        "HTTP_X_FORWARDED_FOR": "192.0.2.1",
        "HTTP_X_FORWARDED_PROTO": "https",
        "HTTP_X_FORWARDED_HOST": "home.example",
        "HTTP_X_FORWARDED_PREFIX": "/pics",
    }
    login = client.get("/tags").location
    assert login == "/pics/login?next=/pics/tags"
    form, origin = {"name": "ana", "password": PASSWORD}, {"Origin": "https://home.example"}
    answer = client.post(login.removeprefix("/pics"), data=form, headers=origin)
    assert answer.location == "/pics/tags"
    cookie, *rules = answer.headers["Set-Cookie"].split("; ")
    assert {"Secure", "HttpOnly", "Path=/pics", "SameSite=Lax"} <= set(rules)

    client.set_cookie(*cookie.split("="))
    page = client.get("/search?q=cat").text
    assert f'src="/pics/api/v1/photos/{photo.id}/thumbnail' in page
    assert page.count('="/') - page.count('aria-keyshortcuts="/') == page.count('="/pics/')
    assert client.get("/api/v1/openapi.json").json["servers"] == [{"url": "/pics"}]
