"""The embedded engine among other processes, crashes and failing disks."""

import itertools
import multiprocessing
import random
import re
import time

import pytest

from indexer import admission
from indexer.query.tree import Written
from indexer.search import open_engine
from indexer.search.interface import IndexMissing, Removal, SearchUnavailable
from tests.indexer.search.documents import found, photo

# Forked processes start at once, and the engine has to work after a fork.
pytestmark = pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="needs fork"
)
IDS = range(30)


@pytest.fixture
def engine(tmp_path):
    engine = open_engine(None, tmp_path)
    engine.rebuild(lambda: photos(1))
    return engine


def photos(version, ids=IDS):
    return [photo(id, "dog", f"version {version}", version=version) for id in ids]


def started(function, *arguments):
    process = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    process.start()
    return process


def version_of_all(engine):
    """The one version that every photo has, since a write is all or nothing."""
    [version] = {version for _, version in engine.versions()}
    assert found(engine, "dog") == found(engine, f"version {version}") == list(IDS)
    return version


def test_a_kill_at_any_moment_loses_no_finished_write(engine):
    begun, finished = (multiprocessing.RawValue("q", 1) for _ in range(2))

    def work():
        for version in itertools.count(begun.value + 1):
            begun.value = version
            engine.write(photos(version))
            finished.value = version
            if version % 3 == 0:
                engine.rebuild(lambda: photos(begun.value))

    moments = random.Random(0)
    for _ in range(30):
        worker, before = started(work), finished.value
        while finished.value == before and worker.is_alive():
            time.sleep(0.001)
        time.sleep(moments.random() / 30)
        assert worker.is_alive()
        worker.kill()
        worker.join()
        assert finished.value <= version_of_all(engine) <= begun.value

    engine.rebuild(list)
    assert len(list(engine.folder.glob("*.sqlite"))) == 1


@pytest.mark.parametrize("room", [0, 40_000, 100_000])
def test_a_full_disk_is_reported_and_harms_nothing(engine, room):
    many = photos(2, range(5000))

    def work():
        import resource

        # No file may pass this size, which fails a write as a full disk does.
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        for call in (lambda: engine.write(many), lambda: engine.rebuild(lambda: many)):
            with pytest.raises(SearchUnavailable, match="cannot be used"):
                call()

    worker = started(work)
    worker.join()

    assert worker.exitcode == 0
    assert version_of_all(engine) == 1
    engine.rebuild(lambda: photos(3))
    assert version_of_all(engine) == 3


def test_processes_write_and_search_at_once(engine):
    def work(first):
        for version in range(first, 80, 3):
            engine.write([*photos(version), photo(100 + version, "cat")])

    workers = [started(work, first) for first in (2, 3, 4)]
    while any(worker.is_alive() for worker in workers):
        assert found(engine, "dog") == list(IDS)

    assert [worker.exitcode for worker in workers] == [0, 0, 0]
    assert found(engine, "version 79") == list(IDS)
    assert found(engine, "cat", limit=100) == list(range(102, 180))


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"not a database" * 999),
        lambda path: path.write_bytes(path.read_bytes()[:8192]),
        lambda path: path.with_name("live").write_bytes(b"\xff\0"),
    ],
    ids=["deleted", "emptied", "overwritten", "cut short", "name lost"],
)
def test_a_damaged_index_asks_for_a_rebuild(engine, damage):
    assert found(engine, "dog")
    damage(*engine.folder.glob("*.sqlite"))

    assert not engine.ready()
    with pytest.raises(IndexMissing):
        found(engine, "dog")
    engine.rebuild(lambda: photos(2))
    assert version_of_all(engine) == 2


def test_rewritten_photos_give_their_space_back(engine):
    def size():
        return sum(path.stat().st_size for path in engine.folder.iterdir())

    engine.write(photos(2, range(2100)))
    once = size()
    for version in range(3, 9):
        engine.write(photos(version, range(2100)))
    assert size() < 3 * once


def test_nothing_of_an_owner_stays_in_the_files_once_their_photos_are_gone(engine, tmp_path):
    def stored():
        return b"".join(path.read_bytes() for path in tmp_path.rglob("*.sqlite*"))

    hers = {"owner": "zorvina", "terms": frozenset(["quillmere"])}
    engine.write([photo(50, "dog", "oskelund", **hers), photo(51, terms=frozenset(["harbour"]))])
    engine.write([photo(50, "dog", "drossmoor", version=2, **hers)])
    with admission.request():  # As in a server, which keeps the log open.
        assert found(engine, Written(("quillmere",))) == [50]
    assert b"zorvina" in stored()

    engine.write([Removal(50, 3)])
    assert not re.search(b"zorvina|oskelund|drossmoor|quillmere", stored())
    engine.write([photo(52, "cat", owner="bob", terms=frozenset(["tram"]))])
    assert found(engine, "cat") == found(engine, Written(("tram",))) == [52]
    assert found(engine, Written(("harbour",))) == [51]
    assert found(engine, "dog") == list(IDS)
