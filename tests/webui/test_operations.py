import socket
from dataclasses import replace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from indexer.library import Library
from tests.webui.samples import add
from webui.app import create_app


@pytest.fixture
def without_search(settings):
    """A client of a library whose search server refuses every connection."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with Library(replace(settings, search_url=url)) as library:
            yield create_app(library).test_client()


def samples(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    every = [sample for family in families for sample in family.samples]
    return {(each.name, *sorted(each.labels.values())): each.value for each in every}


def test_a_sound_library_is_ready(client):
    answer = client.get("/readyz")
    assert (answer.status_code, set(answer.json.values())) == (200, {"ok"})


def test_metrics_count_photos_work_and_requests_by_route(client, library):
    add(library)
    client.get("/api/v1/photos/1")
    client.get("/anything/else")
    seen = samples(client)
    assert seen["tagrank_photos",] == seen["tagrank_jobs", "encode"] == 1
    requests = "tagrank_request_duration_seconds_count"
    assert seen[requests, "/api/v1/photos/<id:photo_id>", "200", "GET"] == 1
    assert seen[requests, "", "404", "unmatched"] == 1


def test_a_failing_service_is_reported_and_the_rest_goes_on(without_search):
    assert without_search.get("/healthz").status_code == 200
    readiness = without_search.get("/readyz")
    assert (readiness.status_code, readiness.json["search"]) == (503, "failing")
    assert samples(without_search)["tagrank_service_up", "search"] == 0
    assert without_search.get("/api/v1/search").json["error"]["code"] == "unavailable"
    assert without_search.get("/search").status_code == 503
    for path in ("/", "/tags", "/upload", "/status"):
        assert without_search.get(path).status_code == 200
