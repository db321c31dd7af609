import pytest

from indexer.catalog import rankings
from indexer.catalog.jobs import Urgency
from indexer.intake.adding import Intake, find
from indexer.pipeline.waiting import finish_work
from tagger.ranking import RankedTag, Ranking
from tests.webui.clients import found, upload
from tests.webui.samples import add, jpeg
from webui.limits import MAX_BODY_BYTES


def typed_tags(client, photo_id):
    tags = client.get(f"/api/v1/photos/{photo_id}").json["tags"]
    return {tag["name"] for tag in tags if tag["source"] == "owner"}


def test_an_upload_is_found_by_its_tags_and_comes_back_unchanged(client):
    answer = upload(client, {"Käthe.jpg": jpeg()}, tags='Oma, "Rome, GA"')
    assert answer.status_code == 202
    [photo] = answer.json["photos"]
    assert typed_tags(client, photo["id"]) == {"Oma", "Rome, GA"}
    assert found(client, "oma") == found(client, '"Rome, GA"') == [photo["id"]]
    with client.get(f"/api/v1/photos/{photo['id']}/original") as original:
        assert original.data == jpeg()
        assert original.headers["Content-Disposition"].startswith("attachment")


def test_one_bad_file_does_not_fail_the_rest(client):
    receipt = upload(client, {"notes.jpg": b"words", "cat.jpg": jpeg()}).json
    assert [photo["name"] for photo in receipt["photos"]] == ["cat.jpg"]
    assert [failure["name"] for failure in receipt["failed"]] == ["notes.jpg"]


def test_an_upload_of_only_bad_files_is_an_error_that_names_them(client):
    answer = upload(client, {"notes.jpg": b"words"})
    assert answer.status_code == 400
    assert "notes.jpg" in answer.json["error"]["message"]


def test_the_same_bytes_are_one_photo(client):
    first, second = (upload(client, {name: jpeg()}).json["photos"][0] for name in ("a", "b"))
    assert (first["new"], second["new"], second["id"]) == (True, False, first["id"])


@pytest.mark.parametrize("path", ["search", "batches"])
def test_cursors_reach_everything_once(client, library, path):
    for day in range(1, 6):
        add(library, variant=day, taken=f"2019:07:0{day}")
    seen, cursor = [], {}
    while cursor.get("cursor", True):
        page = client.get(f"/api/v1/{path}", query_string={"limit": 2, **cursor}).json
        seen += [each["id"] for each in page.get("photos", page.get("batches"))]
        cursor = {"cursor": page["cursor"]}
    assert sorted(seen) == [1, 2, 3, 4, 5]


def test_an_explanation_gives_the_score_of_the_search(client, library):
    photo = add(library, tags=["Minka", "sofa"])
    finish_work(library)
    [hit] = client.get("/api/v1/search?q=sofa").json["photos"]
    [reason] = client.get(f"/api/v1/photos/{photo.id}/explanation?q=sofa").json["reasons"]
    assert hit["score"] == pytest.approx(-reason["rank"] + 1 / reason["length"])


def test_a_possible_match_is_explained_unless_the_search_left_those_out(client, library):
    def reasons(arguments):
        return client.get(f"/api/v1/photos/{photo}/explanation?q=dog{arguments}").json["reasons"]

    photo = add(library).id
    with library.catalog.writing() as connection:
        doubtful = rankings.pack(Ranking([RankedTag("dog", 0.3, "visual")], {}, (), ()))
        rankings.store(connection, {photo: doubtful}, Urgency.WAITED_FOR)
    library.index.rebuild()
    assert [len(reasons(each)) for each in ("", "&possible=true", "&possible=false")] == [1, 1, 0]


@pytest.mark.parametrize(
    ("query", "summed"), [("sofa ORCA", True), ("sofa OR orca", False), ("(sofa)OR(orca)", False)]
)
def test_a_photos_page_sums_its_scores_unless_they_are_alternatives(client, library, query, summed):
    photo = add(library, tags=["orca", "sofa"])
    finish_work(library)
    page = client.get(f"/photos/{photo.id}", query_string={"q": query}).text
    assert ("Together" in page, "the best one counts" in page) == (summed, not summed)


def test_a_correction_shows_at_once_and_can_be_undone(client, library):
    photo = add(library, tags=["dog"])
    change = {"photos": [photo.id], "add": ["cat"], "remove": ["dog"]}
    edit = client.post("/api/v1/edits", json=change).json
    assert (found(client, "cat"), found(client, "dog")) == ([photo.id], [])
    assert client.delete(f"/api/v1/edits/{edit['id']}").status_code == 204
    assert typed_tags(client, photo.id) == {"dog"}


def test_renaming_merges_two_tags(client, library):
    ids = [add(library, variant=n, tags=[tag]).id for n, tag in enumerate(["kitty", "cat"])]
    assert client.post("/api/v1/renames", json={"old": "kitty", "new": "cat"}).json["count"] == 1
    assert sorted(found(client, "cat")) == ids
    assert client.get("/api/v1/vocabulary").json["frequent"] == [{"name": "cat", "count": 2}]


def test_emptying_the_trash_erases_uploads_and_spares_folders(client, library, tmp_path):
    (tmp_path / "kept.jpg").write_bytes(jpeg("coffee"))
    intake = Intake(library)
    intake.register(intake.select_changed(find(library, [tmp_path / "kept.jpg"])))
    uploaded = add(library)
    client.post("/api/v1/trash", json={"photos": found(client, "")})
    assert found(client, "") == []
    assert client.post("/api/v1/trash/empty").json == {"count": 1}
    assert not uploaded.path.exists()
    assert (tmp_path / "kept.jpg").read_bytes() == jpeg("coffee")


def test_a_malformed_query_is_pointed_at(client):
    error = client.get("/api/v1/search", query_string={"q": "dog (cat"}).json["error"]
    assert (error["code"], error["position"]) == ("bad_request", 4)


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("GET", "nothing", None, 404, "not found"),
        ("GET", "photos/7", None, 404, "no photo 7"),
        ("GET", "photos/9999999999", None, 404, "no photo 9999999999"),
        ("GET", f"photos/{2**53}", None, 404, "not found"),
        ("PUT", "search", None, 405, "not allowed"),
        ("GET", "search?limit=0", None, 400, "limit:"),
        ("GET", "search?cursor=nonsense", None, 400, "cursor"),
        ("GET", f"search?q={'a' * 1001}", None, 400, "1,000 characters"),
        ("GET", "completions?prefix=%00", None, 400, "null character"),
        ("POST", "edits", "{", 400, "not valid JSON"),
        ("POST", "edits", "[" * 100_000, 400, "nested too deeply"),
        ("POST", "edits", '{"photos": ["x"]}', 400, "photos.0:"),
        ("POST", "edits", " " * (MAX_BODY_BYTES + 1), 413, "1 MiB"),
        ("POST", "uploads", None, 400, "photos:"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_every_error_has_one_format(client, method, path, body, status, words):
    answer = client.open(f"/api/v1/{path}", method=method, data=body, mimetype="application/json")
    assert answer.status_code == status
    assert words in answer.json["error"]["message"]
