import threading

import pytest

from indexer.errors import Refused
from indexer.site import fetching, originals, upkeep
from indexer.site.receivers import backlogs
from indexer.site.sources import Sources
from tests.outside import WebServer, redirect
from tests.scenes import draw

# These are only compared, and never asked for anything.
SOURCES = Sources(" https://cdn.example/photos , s3://media/up/,")


@pytest.mark.parametrize(
    "address",
    [
        "https://cdn.example/photos/a.jpg",
        "HTTPS://CDN.example:443/photos/2024/a..b%20c%2Fd.jpg?signature=/../x",
        "https://cdn.example/photos/.hidden/Größe 100%.jpg",
        "s3://media/up/a b#1.jpg",
    ],
)
def test_an_address_under_a_prefix_is_allowed(address):
    assert SOURCES.allow(address)
    assert not Sources(None).allow(address)


@pytest.mark.parametrize(
    "address",
    [
        *(
            f"{prefix}/{climb}secret"
            for prefix in ("https://cdn.example/photos", "s3://media/up")
            for climb in (
                *"../ a/../../ %2e%2e/ .%2E/ ..%2f %252e%252e%252f ..\\ ..%5c ..;x/ ..%00/".split(),
                *("%c0%ae%c0%ae/", "%u002e%u002e/", "．．／", ".\t./", "..%20/", "%25252525252e./"),
            )
        ),
        "https://cdn.example/photos/..",
        "https://cdn.example/photos/",
        "https://cdn.example/photos-private/a.jpg",
        "https://cdn.example/?/photos/a.jpg",
        "https://cdn.example.other.example/photos/a.jpg",
        "https://cdn.example@other.example/photos/a.jpg",
        "https://other.example\\@cdn.example/photos/a.jpg",
        "https://cdn.example:8443/photos/a.jpg",
        "http://cdn.example/photos/a.jpg",
        "https://cdn.example/photos/a.jpg\r\nHost: other",
        "s3://media/uploads/a.jpg",
        "s3://media-2/up/a.jpg",
        "s3://media/up/a.jpg?versionId=1",
        "file:///photos/a.jpg",
        "/photos/a.jpg",
    ],
)
def test_any_other_is_not(address):
    assert not SOURCES.allow(address)


def test_a_prefix_that_is_no_address_is_refused():
    with pytest.raises(Refused, match="TAGRANK_SOURCES"):
        Sources("s3://media/,/srv/photos")


def test_nothing_outside_the_prefixes_is_ever_requested(site, monkeypatch):
    monkeypatch.setattr(fetching, "_PROBE_SECONDS", 60)
    files = site.files
    files.offer("/secret", draw("secret"))
    with WebServer() as other:
        outside = [other.offer("/photos/a", draw("secret")), "/secret", "/photos/%2e%2e/secret"]
        direct = [outside[0], files.url + "/photos/../secret", files.url + outside[2]]
        redirected = [files.offer(f"/photos/{n}", redirect(to)) for n, to in enumerate(outside)]
        for source in direct + redirected:
            answer = site.call("PUT", "items/1", json={"owner": "ann", "source": source})
            assert (source, answer.status_code) == (source, 400)

        # A server may begin to redirect after it was looked at.
        for n, to in enumerate(outside):
            site.put(n, source=files.offer(f"/photos/{n}", draw("dog")))
            files.offer(f"/photos/{n}", redirect(to))
        files.offer("/photos/a%20b?key=%2F", draw("dog"))
        site.put("inside", source=files.offer("/photos/moved", redirect("a b?key=%2F")))
        site.put("loop", source=files.offer("/photos/loop", redirect("loop")))
        site.work()
        assert other.requests == []
    assert not [each.path for each in files.requests if "secret" in each.path]
    assert all("outside TAGRANK_SOURCES" in site.get(n)["cause"] for n in range(3))
    assert (site.get("inside")["state"], site.get("loop")["state"]) == ("tagged", "failed")


def test_what_may_pass_is_tried_again_and_holds_up_nothing_else(site, monkeypatch):
    monkeypatch.setattr(fetching, "MAX_BYTES", 50_000)
    monkeypatch.setattr(fetching, "MAX_SECONDS", 2)
    monkeypatch.setattr(originals, "_LONGEST_PAUSE", 0)
    ended = threading.Event()

    def drip(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while not ended.wait(0.05):
            request.wfile.write(b"x")

    def break_off(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 9000\r\n\r\n" + draw("dog")[:900])

    passing = {"busy": 503, "limited": 429, "slow": drip, "cut": break_off}
    final = {"missing": 404, "closed": 403, "huge": bytes(50_001)}
    for id, answer in (passing | final | {"good": draw("cat")}).items():
        site.put(id, source=site.files.offer(f"/photos/{id}", answer), tags=["Lisbon"])
    site.work()
    ended.set()
    assert site.get("good")["state"] == "tagged"
    assert {site.get(id)["state"] for id in final} == {"failed"}
    assert "at most" in site.get("huge")["cause"]
    assert {(site.get(id)["state"], bool(site.get(id)["cause"])) for id in passing} == {
        ("waiting", True)
    }
    assert backlogs(site.library)["sources"].size == len(passing)

    for id in passing.keys() - {"busy"}:
        site.files.offer(f"/photos/{id}", draw(id))
    monkeypatch.setattr(originals, "_MOST_TRIES", 1)
    upkeep.retry_sources(site.library)
    site.work()
    assert [site.get(id)["state"] for id in passing] == ["failed", "tagged", "tagged", "tagged"]
    assert backlogs(site.library)["sources"].size == 0


def test_an_original_is_read_from_s3(open_site, bucket, monkeypatch):
    monkeypatch.setattr(fetching, "MAX_BYTES", 50_000)
    site = open_site(sources=f"{bucket.url}/up")
    site.put("good", source=bucket.offer("/up/x/a [1]*%20.jpg", draw("dog")))
    site.put("huge", source=bucket.offer("/up/huge.jpg", bytes(50_001)))
    site.put("missing", source=f"{bucket.url}/up/missing.jpg")
    site.put("folder", source=f"{bucket.url}/up/x")
    site.work()
    assert site.get("good")["state"] == "tagged"
    assert "at most" in site.get("huge")["cause"]
    assert {site.get(id)["cause"] for id in ("missing", "folder")} == {"its source does not exist"}
