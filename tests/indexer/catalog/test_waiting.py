"""Writers outside a request, such as commands, behind one that is stuck."""

import socket
from dataclasses import replace

import pytest

from indexer import turns
from indexer.catalog import facts, postgresql
from indexer.errors import Busy
from indexer.library import Library
from indexer.operations import services
from tests.freezing import frozen, frozen_writer


def write(library):
    with library.catalog.writing() as connection:
        facts.increase(connection, "photos", 1)
        return facts.get(connection, "photos")


def test_a_command_says_that_it_waits_and_gives_up_in_the_end(either_library, monkeypatch, caplog):
    monkeypatch.setattr(turns, "REQUEST_SECONDS", 0.1)
    monkeypatch.setattr(turns, "COMMAND_SECONDS", 1.5)
    monkeypatch.setattr(postgresql, "_TRY_SECONDS", 0.1)
    with frozen_writer(either_library.settings), pytest.raises(Busy, match="holding the catalog"):
        write(either_library)
    assert caplog.messages == ["Waiting for another writer, which is holding the catalog."]
    assert write(either_library) == 1


def test_postgresql_ends_a_writer_that_froze_amid_its_statements(
    settings, database_url, monkeypatch
):
    # The server has had a statement, but not the end of the batch: it does not count as idle.
    program = """
        with library.catalog.writing() as connection:
            wire = connection.connection.driver_connection.pgconn
            wire.enter_pipeline_mode()
            wire.send_query_params(b"DELETE FROM facts", None)
            wire.send_flush_request()
            wire.flush()
            freeze()
    """
    with Library(replace(settings, database_url=database_url)) as library:
        monkeypatch.setattr(postgresql, "SILENT_SECONDS", 1)
        with frozen(library.settings, program):
            assert write(library) == 1
        with library.catalog.reading() as connection:
            assert facts.get(connection, "id") == library.id


def test_a_service_that_never_answers_is_reported_by_one_check(settings, monkeypatch):
    monkeypatch.setattr(services, "ANSWER_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with Library(replace(settings, search_url=url)) as library:
            for _ in range(3):
                assert "has not answered" in services.check_services(library)["search"]
        with silent.accept()[0], pytest.raises(BlockingIOError):
            silent.setblocking(False)
            silent.accept()
