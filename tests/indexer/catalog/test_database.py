import threading

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from indexer.catalog import facts
from indexer.catalog.database import Catalog
from indexer.catalog.tables import metadata
from indexer.errors import Refused, TagrankError, Unavailable
from indexer.library import Library
from tests.servers import free_port


def test_the_migrations_build_the_tables_as_declared(either_library):
    with either_library.catalog.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_catalog_from_a_later_version_is_refused(library):
    with library.catalog.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(TagrankError, match="newer"):
        Library(library.settings)


def test_writers_on_separate_connections_lose_no_update(either_library):
    def count():
        with Library(either_library.settings) as own:
            for _ in range(15):
                with own.catalog.writing() as connection:
                    facts.increase(connection, "photos", 1)

    threads = [threading.Thread(target=count) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    with either_library.catalog.reading() as connection:
        assert facts.get(connection, "photos") == 45


def test_a_reader_keeps_its_snapshot(either_library):
    with either_library.catalog.reading() as reader:
        assert facts.get(reader, "photos") is None
        with either_library.catalog.writing() as writer:
            facts.put(writer, "photos", 3)
        assert facts.get(reader, "photos") is None


def test_errors_about_the_address_keep_the_password_to_themselves():
    with pytest.raises(Unavailable) as down:
        Catalog(f"postgresql://me:hunter2@127.0.0.1:{free_port()}/photos")
    with pytest.raises(Refused) as wrong:
        Catalog("mysql://me:hunter2@127.0.0.1/photos")
    assert "hunter2" not in f"{down.value} {wrong.value}"


def test_a_damaged_catalog_is_named(tmp_path):
    (path := tmp_path / "catalog.sqlite3").write_bytes(b"not a database" * 100)
    with pytest.raises(Unavailable, match="not a database"):
        Catalog(path)
