import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.monitoring import Monitor
from indexer.accounts import Accounts
from indexer.catalog import jobs, photos
from indexer.catalog.jobs import Stage, Urgency
from indexer.site import recording, upkeep
from indexer.site.messages import to_put
from indexer.site.recording import Recorder
from indexer.site.service import Service
from tests.scenes import draw, found
from tests.webui.clients import with_token


def stored(site):
    with site.library.catalog.reading() as connection:
        return {each.item: each for each in photos.listed_after(connection, 0, 100)}


def test_an_item_is_tagged_in_its_owners_words_and_leaves_no_original(site):
    site.teach("Rex")
    assert site.put("a/b 1", version=7, title="At the lake")["state"] == "waiting"
    assert Monitor(site.library, None).status().waiting == 7
    site.put(2, take=4, owner=42)
    site.work()
    item = site.get("a/b 1")
    assert (item["id"], item["version"], item["state"]) == ("a/b 1", 7, "tagged")
    assert "Rex" in site.tags("a/b 1") - site.tags("a/b 1", "owner")
    assert "Rex" not in {tag["name"] for tag in site.get(2)["tags"]}
    fields = item["fields"]
    assert set(fields) == {"ranks", "confident", "afsvm", "refined", "personal", "n", "tags"}
    assert [name.lower() for name in sorted(fields["ranks"], key=fields["ranks"].get)[::-1]] == [
        tag["name"].lower() for tag in item["tags"]
    ]
    assert "rex" in fields["tags"]
    kept = [path for path in site.library.settings.library.rglob("*") if path.is_file()]
    assert draw("dog") not in [path.read_bytes() for path in kept]
    thumbnail = Browser(site.library, "ann").image(stored(site)["a/b 1"].id, "preview")
    assert thumbnail.startswith(b"\xff\xd8")


def test_a_put_replaces_the_last_and_only_a_rejection_keeps_a_tag_away(site):
    site.teach("Rex")
    for said, typed, has_rex in [
        ({"tags": ["Rex", "Lisbon"]}, {"Rex", "Lisbon"}, True),
        ({"tags": ["Porto"]}, {"Porto"}, True),
        ({"rejected": ["rex"]}, set(), False),
        ({}, set(), True),
    ]:
        assert site.put(1, **said)["state"] == "waiting"
        site.work()
        assert (site.get(1)["state"], site.tags(1, "owner")) == ("tagged", typed)
        assert ("Rex" in site.tags(1)) == has_rex
    assert site.get(1)["version"] == 4


def test_owner_date_group_sharing_and_picture_are_replaced_too(site):
    site.upload(1, group="trip", tags="a, b")
    site.put(2, "cat", group="trip", shared=True)
    site.put(
        3, "field", source=site.files.offer("/photos/3", draw("field", 0, "2019-07-14 10:00:00"))
    )
    site.work()
    before = stored(site)
    assert before["1"].batch_id == before["2"].batch_id != before["3"].batch_id
    assert (before["2"].shared, before["3"].taken.year) == (True, 2019)
    assert site.tags(1, "owner") == {"a", "b"}

    site.put(1, "street", taken="2019-07-14T23:00:00+02:00")
    site.upload(2, "cat", owner="bob")
    site.work()
    after = stored(site)
    assert after["1"].digest != before["1"].digest
    assert after["1"].batch_id == after["3"].batch_id
    assert (after["2"].owner, after["2"].shared) == ("bob", False)
    assert len(list(site.library.settings.library.glob("uploads/*/*"))) == 1


def test_an_older_write_changes_nothing_also_after_a_delete(site):
    site.put(1, tags=["new"], version=5)
    assert site.put(1, tags=["old"], version=4)["version"] == 5
    site.upload(1, "cat", version=4)
    site.delete("items/1?version=4")
    assert site.tags(1) == {"new"}
    assert not list(site.library.settings.library.glob("uploads/*/*"))

    site.delete("items/1?version=6")
    site.delete("items/never?version=3")
    for id, version in [(1, 5), (1, 6), ("never", 2)]:
        assert site.put(id, version=version)["state"] == "deleted"
        assert site.get(id) is None
    site.put(1, version=7)
    site.work()
    assert site.get(1)["state"] == "tagged"


def test_identical_bytes_are_two_items_and_encoded_once(site, monkeypatch):
    encoder, counts = site.library.models.encoder(), []
    encode = encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda some: counts.append(len(some)) or encode(some))
    site.put(1, tags=["one"])
    site.upload(2, tags="two")
    site.work()
    site.put(3, owner="bob")
    site.put(1, tags=["uno"])
    site.work()
    assert sum(counts) == 1
    assert [site.tags(id, "owner") for id in (1, 2, 3)] == [{"uno"}, {"two"}, set()]
    site.delete("items/2")
    assert Browser(site.library, None).image(stored(site)["1"].id, "thumbnail")


def test_an_item_whose_new_picture_fails_keeps_nothing_of_the_old(site):
    site.teach("Rex")
    site.put(1)
    site.put(2, take=5)
    site.work()
    site.put(1, source=site.files.offer("/photos/text", b"no picture"), tags=["Lisbon"])
    site.put(2, source=site.files.offer("/photos/dog5.jpg", 404))
    site.work()
    failed = site.get(1)
    assert (failed["state"], failed["fields"]["tags"]) == ("failed", ["lisbon"])
    assert [each.cause for each in Monitor(site.library, None).status().failures] == [
        failed["cause"]
    ]
    # The same address stands for the picture that was read there.
    assert (site.get(2)["state"], "Rex" in site.tags(2)) == ("tagged", True)

    site.files.offer("/photos/text", draw("cat"))
    assert Monitor(site.library, None).retry() == 1
    site.work()
    assert site.get(1)["state"] == "tagged"


def test_an_item_that_crashes_its_worker_is_failed(site):
    site.put(1)
    for _ in range(jobs.MAX_ATTEMPTS):
        with site.library.catalog.bookkeeping() as connection:
            jobs.fail(connection, jobs.claim(connection, Stage.ENCODE, Urgency.WAITED_FOR, 1), "")
    _, cursor = site.changes()
    upkeep.fail_crashed(site.library)
    assert site.changes(cursor)[0] == [("1", 1, "failed")]


def test_the_feed_pages_through_every_change(site):
    for id in range(5):
        site.put(id, take=id)
    first, cursor = site.changes(limit=3)
    rest, cursor = site.changes(cursor)
    assert first + rest == [(str(id), 1, "waiting") for id in range(5)]
    assert site.changes(cursor)[0] == []
    site.work()
    site.delete("items/0?version=9")
    Editor(site.library, "ann").trash([stored(site)["1"].id])
    assert sorted(site.changes(cursor)[0]) == [
        ("0", 9, "deleted"),
        ("1", 1, "deleted"),
        *((str(id), 1, "tagged") for id in (2, 3, 4)),
    ]
    assert site.call("GET", "changes?after=nonsense").status_code == 400


def test_on_postgresql_no_order_of_commits_loses_a_change_or_a_version(open_site, site_settings):
    site = open_site(site_settings)
    source = site.files.offer("/photos/a", draw("dog"))
    with recording.writing(site.library.catalog, ["slow"], ["bob"]) as connection:
        Recorder(connection, 24, Urgency.WAITED_FOR).put(to_put("slow", "bob", source=source))
        with ThreadPoolExecutor(1) as pool:
            pool.submit(site.put, "quick").result()
            seen, cursor = pool.submit(site.changes).result()
    assert (seen, site.changes(cursor)[0]) == ([("quick", 1, "waiting")], [("slow", 1, "waiting")])

    puts = [to_put("x", f"o{n % 3}", source=source, tags=[f"v{n}"], version=n) for n in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(Service(site.library).put, puts[1::2] + puts[::2]))
    site.work()
    assert (site.get("x")["version"], site.tags("x", "owner")) == (11, {"v11"})
    assert stored(site)["x"].owner == "o2"
    assert len(found(site.library)) == 3


def test_bad_input_is_refused_with_its_cause_and_stores_nothing(site):
    good = {"owner": "ann", "source": f"{site.files.url}/photos/a.jpg"}
    for bad, named in [
        ({"owner": None}, "owner"),
        ({"owner": " "}, "owner"),
        ({"owner": "reference:x"}, "owner"),
        ({"source": None}, "source"),
        ({"tags": "dog"}, "tags"),
        ({"tags": ["x" * 201]}, "tag"),
        ({"title": "a\0"}, "title"),
        ({"taken": "yesterday"}, "taken"),
        ({"taken": 2019}, "taken"),
        ({"version": -1}, "version"),
        ({"version": 1.5}, "version"),
        ({"version": 2**63}, "version"),
        ({"tag": ["dog"]}, "tag"),
    ]:
        answer = site.call("PUT", "items/1", json=good | bad)
        assert (bad, answer.status_code) == (bad, 400)
        assert named in answer.json["error"]["message"]
    assert site.call("PUT", "items/1", json=[good]).status_code == 400
    assert site.call("PUT", f"items/{'x' * 513}", json=good).status_code == 400
    for form in (
        {"photo": (io.BytesIO(b"text"), "a.jpg")},
        {"photo": (io.BytesIO(draw("a")), "a"), **good},
    ):
        assert site.call("PUT", "items/1", data={"owner": "ann", **form}).status_code == 400
    assert site.changes()[0] == []
    assert not list(site.library.settings.library.glob("uploads/*/*"))


@pytest.mark.parametrize(
    "route",
    ["PUT items/1", "GET items/1", "DELETE items/1", "DELETE owners/a", "GET changes", "GET query"],
)
def test_only_a_service_token_will_do(site, route):
    method, path = route.split()

    def status(client):
        return client.open(f"/api/v1/{path}", method=method).status_code

    assert status(site.app.test_client()) == 401
    Accounts(site.library).add("root", "a long password")
    assert status(with_token(site.app, site.library, "root")) == 403
    assert status(site.client) not in (401, 403)
    assert site.call("GET", "search").status_code == 401


def test_suggestions_are_personal_and_store_nothing(site):
    def suggest(client=site.client, content=None, **form):
        photo = io.BytesIO(content or draw("dog", 9)), "new.jpg"
        answer = client.post("/api/v1/suggestions", data={"photo": photo, **form})
        return (
            [tag["name"] for tag in answer.json["tags"]]
            if "tags" in answer.json
            else answer.status_code
        )

    assert suggest(owner="nobody") == []
    site.teach("Rex")
    site.work()
    Accounts(site.library).add("ann", "a long password")
    ann = with_token(site.app, site.library, "ann")
    folder = site.library.settings.library
    before = site.changes(), found(site.library), sorted(folder.rglob("*.jpg"))
    assert suggest(owner="ANN")[0] == suggest(ann)[0] == "Rex"
    assert "Rex" not in suggest(owner="bob") + suggest(owner="ann", tags="Rex, Lisbon")
    assert (suggest(ann, owner="bob"), suggest(), suggest(ann, b"text")) == (403, 400, 400)
    assert (site.changes(), found(site.library), sorted(folder.rglob("*.jpg"))) == before
