"""Walks every route as a second user and as nobody, who must see nothing of the first user's."""

import io

import pytest
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from indexer.access.editing import Editor
from indexer.accounts import Accounts
from indexer.catalog import failures
from indexer.pipeline.waiting import finish_work
from tests.webui.clients import found, routes, upload, with_token
from tests.webui.samples import PASSWORD, add, jpeg

# Each is in something of Ana's, and in none of the requests below.
SECRETS = ["zanzibar", "secret-", "1987", "photos/2/", "photos/3/"]
QUERIES = ["", "cat", "zanzibat", "owner:ana", "batch:1", "similar:1", "similar:4", "taken:..1999"]
ABOUT_HER_PHOTO = [({}, 404)]
_, UPLOAD = encode_multipart({"photos": FileStorage(io.BytesIO(jpeg()), "again.jpg")}, "part")
_, FOR_ANA = encode_multipart(
    {"photo": FileStorage(io.BytesIO(jpeg()), "a"), "owner": "ana"}, "part"
)


def querying(name, values):
    return [({"query_string": {name: value, "possible": 1}}, 200) for value in values]


def sending(status, **body):
    return [({"json": body}, status)]


# For each route: the requests to make, and the status that Ben gets. Every id in a path is Ana's.
WALK = {
    "GET /": [({}, 200)],
    "GET /account": [({}, 200)],
    "GET /batches": [({}, 200)],
    "GET /help": [({}, 200)],
    "GET /photos/<photo_id>": ABOUT_HER_PHOTO,
    "GET /review": querying("tag", ["cat"]),
    "GET /search": querying("q", QUERIES),
    "GET /status": [({}, 200)],
    "GET /tags": [({}, 200)],
    "GET /trash": [({}, 200)],
    "GET /upload": [({}, 200)],
    "GET /login": [({}, 200)],
    "POST /login": [({"data": {"name": "ana", "password": "a wrong guess"}}, 403)],
    "POST /logout": [({}, 303)],
    "GET /setup": [({}, 303)],
    "POST /setup": [({"data": {"name": "eve", "password": PASSWORD}}, 303)],
    "GET /static/<version>/<filename>": [({}, 200)],
    "GET /healthz": [({}, 200)],
    "GET /readyz": [({}, 200)],
    "GET /metrics": [({}, 403)],
    "GET /api/v1/openapi.json": [({}, 200)],
    "GET /api/v1/search": querying("q", QUERIES),
    "GET /api/v1/search/ids": querying("q", QUERIES),
    "GET /api/v1/facets": querying("q", QUERIES),
    "GET /api/v1/completions": querying("prefix", ["", "zan"]),
    "GET /api/v1/photos": querying("id", [[1, 2, 3]]),
    "PATCH /api/v1/photos": sending(404, photos=[4, 1], shared=True),
    "GET /api/v1/photos/<photo_id>": ABOUT_HER_PHOTO,
    "PATCH /api/v1/photos/<photo_id>": sending(404, shared=True),
    "GET /api/v1/photos/<photo_id>/explanation": ABOUT_HER_PHOTO,
    "GET /api/v1/photos/<photo_id>/thumbnail": ABOUT_HER_PHOTO,
    "GET /api/v1/photos/<photo_id>/preview": ABOUT_HER_PHOTO,
    "GET /api/v1/photos/<photo_id>/original": ABOUT_HER_PHOTO,
    "GET /api/v1/batches": [({}, 200)],
    "GET /api/v1/batches/<batch_id>": [({}, 404)],
    "PATCH /api/v1/batches/<batch_id>": sending(404, shared=True),
    "POST /api/v1/edits": sending(404, photos=[1], remove=["cat"]),
    "GET /api/v1/edits/<edit_id>": [({}, 404)],
    "DELETE /api/v1/edits/<edit_id>": [({}, 404)],
    "POST /api/v1/renames": sending(201, old="cat", new="kitten"),
    "GET /api/v1/review": querying("tag", ["cat"]),
    "POST /api/v1/spread": sending(404, photos=[1], tags=["cat"]),
    "GET /api/v1/words": [({}, 200)],
    "PUT /api/v1/words/list": [({"data": {}}, 400)],
    "DELETE /api/v1/words/list": [({}, 200)],
    "PUT /api/v1/words/only": sending(200, only_listed=False),
    "POST /api/v1/words/never": sending(200, word="zebra"),
    "DELETE /api/v1/words/never": [({"query_string": {"word": "lion"}}, 404)],
    "POST /api/v1/words/names": sending(200, word="horse", name="Pferd"),
    "DELETE /api/v1/words/names": [({"query_string": {"word": "lion"}}, 404)],
    "GET /api/v1/vocabulary": [({}, 200)],
    "GET /api/v1/suggestions": [({}, 200)],
    "POST /api/v1/uploads": [
        ({"data": UPLOAD, "content_type": "multipart/form-data; boundary=part"}, 202)
    ],
    "POST /api/v1/suggestions": [
        ({"data": FOR_ANA, "content_type": "multipart/form-data; boundary=part"}, 403)
    ],
    "PUT /api/v1/items/<item_id>": [({}, 403)],
    "GET /api/v1/items/<item_id>": [({}, 403)],
    "DELETE /api/v1/items/<item_id>": [({}, 403)],
    "DELETE /api/v1/owners/<owner>": [({}, 403)],
    "GET /api/v1/changes": [({}, 403)],
    "GET /api/v1/query": [({}, 403)],
    "GET /api/v1/trash": [({}, 200)],
    "GET /api/v1/trash/ids": [({}, 200)],
    "POST /api/v1/trash": sending(404, photos=[1]),
    "POST /api/v1/trash/restore": sending(404, photos=[3]),
    "POST /api/v1/trash/empty": [({}, 200)],
    "GET /api/v1/status": [({}, 200)],
    "POST /api/v1/status/retry": [({}, 200)],
    "POST /api/v1/status/dismiss": sending(404, id="file-1") + sending(200),
    "GET /api/v1/account": [({}, 200)],
    "PUT /api/v1/account/password": sending(204, current=PASSWORD, new=PASSWORD),
    "GET /api/v1/tokens": [({}, 200)],
    "POST /api/v1/tokens": sending(201, label="mine"),
    "DELETE /api/v1/tokens/<token_id>": [({}, 404)],
    "GET /api/v1/users": [({}, 403)],
    "POST /api/v1/users": sending(403, name="eve", password=PASSWORD),
    "DELETE /api/v1/users/<name>": [({}, 403)],
    "PUT /api/v1/users/<name>/password": sending(403, password=PASSWORD),
}
PUBLIC = ("/login", "/logout", "/setup", "/static/", "/healthz", "/readyz", "/api/v1/openapi.json")
ARGUMENTS = {"<name>": "ana", "<owner>": "ana", "<version>": "any", "<filename>": "logo.svg"} | {
    f"<{thing}_id>": "1" for thing in ("photo", "batch", "edit", "token", "item")
}


@pytest.fixture
def library(either_library):
    return either_library


@pytest.fixture
def ana(app, library, users):
    """Photos 1 to 3 are hers, the last in the trash. Photo 4 is Ben's copy of photo 1."""
    Accounts(library).issue("ana", "api", "secret-token")
    add(library, owner="ana", tags=["cat"], filename="secret-1.jpg")
    add(library, variant=1, owner="ana", tags=["cat"], taken="1987:06:05", filename="secret-2.jpg")
    add(library, variant=2, owner="ana", filename="secret-3.jpg")
    Editor(library, "ana").tag([1, 2], add=["Zanzibar"])
    Editor(library, "ana").trash([3])
    add(library, owner="ben", tags=["cat"])
    with library.catalog.writing() as connection:
        failed = failures.Failed("ana", library.files.locate("secret-4.jpg"), "it is damaged")
        failures.record(connection, [failed])
    finish_work(library)
    return with_token(app, library, "ana")


def walk(client, methods=("GET", "POST", "PUT", "PATCH", "DELETE")):
    for route, requests in WALK.items():
        method, rule = route.split()
        path = "/".join(ARGUMENTS.get(part, part) for part in rule.split("/"))
        for options, status in requests if method in methods else []:
            yield route, client.open(path, method=method, buffered=True, **options), status


def secrets_in(answer):
    text = answer.data.decode(errors="replace").lower()
    return {secret for secret in SECRETS if secret in text}


def belongings(ana):
    paths = ["photos?id=1&id=2&id=3", "batches", "tokens", "users", "vocabulary"]
    failed = ana.get("/api/v1/status").json["failures"]
    return [failed, *(ana.get(f"/api/v1/{path}").json for path in paths)]


def test_the_walk_covers_every_route(app):
    assert set(WALK) == routes(app)


def test_the_walk_would_notice_a_leak(ana):
    seen = [secrets_in(answer) for _, answer, _ in walk(ana, ["GET"])]
    assert set().union(*seen) == set(SECRETS)


def test_a_second_user_sees_and_changes_nothing(app, library, ana):
    before = belongings(ana)
    for route, answer, status in walk(with_token(app, library, "ben")):
        assert (route, answer.status_code, secrets_in(answer)) == (route, status, set())
    assert belongings(ana) == before


def test_nobody_is_turned_away_everywhere(client, ana):
    before = belongings(ana)
    for route, answer, _ in walk(client):
        assert not secrets_in(answer), route
        if not route.split()[1].startswith(PUBLIC):
            assert answer.status_code == 401 or answer.location.startswith("/login"), route
    assert belongings(ana) == before


def test_counts_cover_only_ones_own_photos(app, library, ana):
    ben = with_token(app, library, "ben")
    assert ben.get("/api/v1/search?q=cat").json["total"] == 1
    assert ben.get("/api/v1/completions?prefix=cat").json["tags"] == [{"name": "cat", "count": 1}]
    assert ben.get("/api/v1/facets").json["years"] == []
    assert ben.get("/api/v1/review?tag=cat").json["confirmed"] == 1
    status = ben.get("/api/v1/status").json
    assert (status["photos"], status["failed"]) == (1, 0)


def test_an_upload_does_not_tell_that_another_owner_has_the_bytes(app, library, ana):
    ben = with_token(app, library, "ben")
    [photo] = upload(ben, {"mine.jpg": jpeg(variant=2)}).json["photos"]
    assert (photo["new"], photo["name"], photo["owner"]) == (True, "mine.jpg", "ben")
    ben.post("/api/v1/trash", json={"photos": [4]})
    assert ben.post("/api/v1/trash/empty").json == {"count": 1}
    assert ana.get("/api/v1/photos/1/original", buffered=True).data == jpeg()
    assert ana.get("/api/v1/photos/1/thumbnail", buffered=True).status_code == 200


def test_a_shared_batch_can_be_seen_but_not_changed_until_it_is_taken_back(app, library, ana):
    ben = with_token(app, library, "ben")
    ana.patch("/api/v1/batches/1", json={"shared": True})
    assert found(ben, "zanzibar") == [1]
    assert "data-remove" not in ben.get("/photos/1").text
    assert ben.post("/api/v1/edits", json={"photos": [1], "add": ["x"]}).status_code == 403
    assert ben.get("/api/v1/photos/3").status_code == 404
    ana.patch("/api/v1/batches/1", json={"shared": False})
    assert found(ben, "zanzibar") == []
    assert ben.get("/api/v1/photos/1/thumbnail").status_code == 404


def test_single_photos_are_shared_and_withheld(app, library, ana):
    ben = with_token(app, library, "ben")
    assert ana.patch("/api/v1/photos/2", json={"shared": True}).json["shared"]
    assert found(ben, "zanzibar") == [2]
    assert ben.get("/api/v1/batches/2").json["shared_size"] == 1
    assert ben.patch("/api/v1/photos/2", json={"shared": False}).status_code == 403
    assert ana.patch("/api/v1/photos", json={"photos": [1, 2], "shared": False}).status_code == 204
    assert found(ben, "zanzibar") == []
    assert ben.get("/api/v1/batches/2").status_code == 404


def test_a_batch_that_has_emptied_can_still_be_taken_back(ana):
    ana.post("/api/v1/trash", json={"photos": [2]})
    answer = ana.patch("/api/v1/batches/2", json={"shared": False})
    assert (answer.status_code, answer.json["size"]) == (200, 0)


def test_an_administrator_cannot_take_the_name_of_a_removed_user(app, library, ana):
    assert ana.delete("/api/v1/users/ANA").status_code == 400
    assert ana.delete("/api/v1/users/ben").status_code == 204
    assert "<bdi>ben</bdi> (1 photo)" in ana.get("/account").text
    assert ana.post("/api/v1/users", json={"name": "Ben", "password": PASSWORD}).status_code == 400
    assert ana.post("/api/v1/users", json={"name": "eve", "password": PASSWORD}).status_code == 201


def test_a_preview_does_not_tell_when_it_was_first_made(ana):
    headers = ana.get("/api/v1/photos/1/preview").headers
    assert "Last-Modified" not in headers
    again = ana.get("/api/v1/photos/1/preview", headers={"If-None-Match": headers["ETag"]})
    assert again.status_code == 304
