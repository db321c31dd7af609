import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import PureWindowsPath

import pytest

from indexer import machines, sqlite_files
from indexer.errors import Unavailable
from indexer.library import Library
from tests.freezing import frozen
from tests.scenes import found, upload


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "numbers.sqlite"
    with closing(sqlite_files.connect(path, "journal_mode = WAL", create=True)) as db:
        db.execute("CREATE TABLE numbers AS SELECT 1")
    return path


def numbers(db):
    return [number for (number,) in db.execute("SELECT * FROM numbers")]


@pytest.mark.parametrize(
    ("spelled", "uri"),
    [
        (r"\\nas\photos\My #1\a.sqlite", "file:////nas/photos/My%20%231/a.sqlite"),
        (r"C:\Users\Zoë\100%\a.sqlite", "file:///C:/Users/Zo%C3%AB/100%25/a.sqlite"),
    ],
)
def test_a_windows_path_makes_a_uri_without_a_host(spelled, uri):
    assert sqlite_files.uri(PureWindowsPath(spelled)) == uri


def test_sqlite_takes_the_uri_of_a_share(path):
    # POSIX reads //tmp/folder as /tmp/folder.
    share = PureWindowsPath(f"/{path}")
    with pytest.raises(sqlite3.OperationalError, match="authority"):
        sqlite3.connect(share.as_uri(), uri=True)
    with closing(sqlite3.connect(sqlite_files.uri(share), uri=True)) as db:
        assert numbers(db) == [1]


def test_a_library_may_have_any_name(settings, tmp_path):
    with Library(replace(settings, library=tmp_path / "a?mode=ro #1 100%41 é\udcff")) as library:
        upload(library, None, "dog", tags=["Rex"])
        assert found(library, "Rex") == ["dog0.jpg"]


def test_an_old_sqlite_is_named_before_anything_is_stored(settings, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Unavailable, match=r"SQLite 3\.35 or later.* 3\.34\.1"):
        Library(settings)
    assert list(settings.library.iterdir()) == []


@pytest.mark.parametrize("copied", [["-wal"], ["-wal", "-shm"]])
def test_a_reader_that_writes_nothing_sees_what_is_only_in_the_log(path, copied):
    copy = path.with_name("copy")
    with closing(sqlite_files.connect(path)) as db:
        db.execute("INSERT INTO numbers VALUES (2)")
        for end in ("", *copied):
            shutil.copyfile(f"{path}{end}", f"{copy}{end}")
    before = {each: each.read_bytes() for each in path.parent.iterdir()}
    with closing(sqlite_files.connect_to_read(copy)) as db:
        assert numbers(db) == [1, 2]
        db.commit()
    assert {each: each.read_bytes() for each in path.parent.iterdir()} == before


def test_a_reader_without_locks_notices_a_writer_that_came_later(path):
    with closing(sqlite_files.connect_to_read(path)) as reader:
        assert numbers(reader) == [1]
        with closing(sqlite_files.connect(path)) as writer:
            writer.execute("INSERT INTO numbers VALUES (zeroblob(9000))")
        with pytest.raises(sqlite3.OperationalError, match="changed while it was read"):
            reader.commit()


def test_a_second_machine_is_refused_until_the_first_has_gone(settings, monkeypatch):
    with frozen(settings, "freeze()"):
        Library(settings).close()
        monkeypatch.setattr(machines, "identity", lambda: b"another")
        with pytest.raises(Unavailable, match="in use on another machine"):
            Library(settings)
    Library(settings).close()
    assert [each.name for each in settings.library.iterdir()] == ["catalog.sqlite3"]


def test_machines_share_a_library_only_if_none_of_it_is_in_sqlite(site_settings, monkeypatch):
    embedded_index = replace(site_settings, search_url=None)
    with Library(site_settings) as first, Library(embedded_index):
        monkeypatch.setattr(machines, "identity", lambda: b"another")
        with Library(site_settings) as second:
            assert second.id == first.id
        with pytest.raises(Unavailable, match="in use on another machine"):
            Library(embedded_index)
