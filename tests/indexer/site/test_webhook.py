import threading

import pytest
from click.testing import CliRunner

from indexer.errors import Refused
from indexer.pipeline.background import working
from indexer.site import webhook
from indexer.site.running import running
from tagrank._cli import main
from tests.conftest import environment
from tests.outside import WEBHOOK_SECRET, WebServer, events, redirect
from tests.waiting import eventually


@pytest.fixture
def receiver():
    with WebServer() as server:
        yield server


@pytest.fixture
def site(open_site, receiver):
    return open_site(webhook_url=f"{receiver.url}/hook?key=secret", webhook_secret=WEBHOOK_SECRET)


def test_a_receiver_that_hangs_or_fails_delays_no_tagging_and_gets_all_in_the_end(
    site, receiver, monkeypatch
):
    def status():
        return CliRunner().invoke(main, "status", env=environment(site.library.settings)).stdout

    def latest():
        return {each["id"]: each for each in events(receiver)}

    # Otherwise the wait for the receiver would end by itself, and prove nothing.
    monkeypatch.setattr(webhook, "ANSWER_SECONDS", 600)
    released = threading.Event()
    receiver.offer("/hook?key=secret", lambda _: released.wait() and 500)
    with working(site.library):
        site.put(1, tags=["Rex"])
        eventually(lambda: receiver.requests)
        site.put(2, "cat")
        site.put(3, source=f"{site.files.url}/photos/none")
        eventually(lambda: site.get(1)["state"] == site.get(2)["state"] == "tagged")
        assert "Waiting for the webhook" in status()

        released.set()
        eventually(lambda: "receiver answered 500" in status())
        metrics = site.app.test_client().get("/metrics").text
        assert 'tagrank_site_failing{part="webhook"} 1' in metrics
        assert "secret" not in status()

        receiver.offer("/hook?key=secret", redirect("/elsewhere"))
        eventually(lambda: "receiver answered 302" in status())
        receiver.requests.clear()
        receiver.offer("/hook?key=secret", 204)
        site.delete("items/2")
        eventually(lambda: len(latest()) == 3 and "webhook" not in status())
        eventually(lambda: latest()["1"] == site.get(1) and latest()["2"]["state"] == "deleted")
    assert latest()["1"]["tags"][0]["name"] == "Rex"
    assert latest()["3"]["cause"] == "its source answered 404"
    assert {each.path for each in receiver.requests} == {"/hook?key=secret"}


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"webhook_url": "http://127.0.0.1/hook"}, "WEBHOOK_SECRET"),
        ({"webhook_url": "hook", "webhook_secret": WEBHOOK_SECRET}, "WEBHOOK_URL"),
        ({"sink_index": "photos"}, "SEARCH_URL"),
    ],
)
def test_a_setting_that_is_wrong_is_refused_at_the_start(open_site, wrong, named):
    with pytest.raises(Refused, match=named), running(open_site(**wrong).library):
        pass
