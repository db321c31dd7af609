import re
from urllib.request import urlopen

import pytest

from indexer.errors import Refused
from tests.webui.clients import serving
from webui.server import listening


def test_it_will_not_face_other_machines_without_accounts(library):
    with pytest.raises(Refused, match="tagrank user add"), listening(library, "0.0.0.0", 0):
        pass


@pytest.mark.parametrize("proxies", ["0", "1"])
def test_set_up_prints_the_code_that_the_page_asks_for(library, monkeypatch, capsys, proxies):
    monkeypatch.setenv("TAGRANK_PROXIES", proxies)
    monkeypatch.setenv("TAGRANK_SETUP", "1")
    with serving(library) as address, urlopen(address) as page:
        assert b"Set-up code" in page.read()
    assert re.search(r"set-up code (\w{4}-){4}\w{4}", capsys.readouterr().err)


def test_a_port_in_use_is_named(library):
    with serving(library) as address:
        port = int(address.rpartition(":")[2])
        with pytest.raises(Refused, match=f"port {port}"), listening(library, "127.0.0.1", port):
            pass


def test_a_malformed_setting_is_named(library, monkeypatch):
    monkeypatch.setenv("TAGRANK_PROXIES", "nginx")
    with pytest.raises(Refused, match="TAGRANK_PROXIES"), listening(library, "127.0.0.1", 0):
        pass
