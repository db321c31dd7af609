from click.testing import CliRunner
from werkzeug.test import Client

from tagrank._cli import main
from tests.conftest import environment
from webui.server import listening


def test_a_service_token_is_made_listed_and_revoked_without_any_account(
    settings, library, monkeypatch
):
    def token(*words):
        return CliRunner().invoke(main, ["token", *words], env=environment(settings))

    def status():
        headers = {"Authorization": f"Bearer {secret}"}
        return [client.get(path, headers=headers).status_code for path in paths]

    assert token("add").exit_code == token("add", "ann", "--service").exit_code == 2
    secret = token("add", "--service", "--label", "the site").stdout.strip()
    id, _, label = token("list", "--service").stdout.strip().split("\t")
    assert label == "the site"
    # Behind a proxy, nobody is the operator.
    monkeypatch.setenv("TAGRANK_PROXIES", "1")
    paths = ["/api/v1/changes", "/api/v1/search"]
    with listening(library, "127.0.0.1", 0) as server:
        client = Client(server.application)
        assert status() == [200, 401]
        assert token("revoke", "--service", id).exit_code == 0
        assert status() == [401, 401]
        assert token("revoke", "--service", id).exit_code != 0
