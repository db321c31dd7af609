"""On PostgreSQL, what one owner's open transaction holds up, and what it does not."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from sqlalchemy import select, text

from indexer import turns
from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.accounts import Accounts
from indexer.catalog import database, facts, jobs, tables, words
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.errors import Busy
from indexer.library import Library
from indexer.operations.health import compare_index
from indexer.pipeline.waiting import finish_work
from indexer.pipeline.worker import Worker
from tests.freezing import frozen
from tests.scenes import typed, upload
from tests.waiting import eventually


@pytest.fixture
def library(postgresql_library, monkeypatch):
    monkeypatch.setattr(turns, "COMMAND_SECONDS", 5.0)
    return postgresql_library


@contextmanager
def holding(library, owner):
    """As another process would, so that no line in this one has a part in it."""
    with Library(library.settings) as other, other.catalog.writing([owner]) as connection:
        yield connection


def owe(connection, stage, *owed):
    jobs.owe(connection, stage, owed, Urgency.IMPORT)


def claim(library):
    with library.catalog.bookkeeping() as connection:
        return jobs.claim(connection, Stage.ENCODE, Urgency.IMPORT, 10)


def test_an_owner_frozen_in_an_edit_holds_up_nobody_else(library, monkeypatch):
    monkeypatch.setattr(database, "FROZEN_SECONDS", 0.2)
    accounts = Accounts(library)
    accounts.add("ana", "correct horse")
    upload(library, "ana", "dog", tags=["Rex"])
    finish_work(library)
    # Its job is the oldest, so that workers meet it first.
    waiting = upload(library, "ana", "cat")
    program = """
        from indexer.access.editing import Editor
        from indexer.catalog import jobs
        jobs.owed_with_commit = lambda _: freeze()
        Editor(library, "ana").tag([1], add=["Garden", "Summer"])
    """
    with frozen(library.settings, program):
        accounts.add("bob", "correct horse")
        assert accounts.authenticate("ana", "correct horse", "")
        accounts.end_session(accounts.issue("ana", "session").secret)
        library.catalog.try_writing()
        monkeypatch.setattr("indexer.catalog.models._GROWTH", 100)
        id, worker = upload(library, "bob", "beach", tags=["Garden"]), Worker(library)
        Editor(library, "bob").tag([id], add=["Summer"])
        while Browser(library, "bob").photo(id).state != "tagged":
            assert eventually(worker.step)
        monkeypatch.setattr(turns, "COMMAND_SECONDS", 0.3)
        with pytest.raises(Busy):
            Editor(library, "Ana").share_photos([], True)
    monkeypatch.setattr(turns, "COMMAND_SECONDS", 5.0)
    finish_work(library)
    assert (typed(library, 1), Browser(library, "ana").photo(waiting).state) == (["Rex"], "tagged")


@pytest.mark.parametrize("owners", [None, ["ana", "bob", "cy", "di"]], ids=["all", "several"])
def test_a_writer_that_waits_for_a_frozen_owner_holds_no_lock_meanwhile(library, owners):
    def write():
        with library.catalog.writing(owners):
            return True

    locks = text("SELECT count(*) FROM pg_locks l JOIN pg_stat_activity USING (pid) "
                 "WHERE locktype = 'advisory' AND datname = current_database()")  # fmt: skip

    def count_locks():
        with library.catalog.reading() as connection:
            return connection.scalar(locks)

    with ThreadPoolExecutor(1) as pool:
        with holding(library, "bob"):
            own = count_locks()
            threading.Event().wait(0.3)
            waiting = pool.submit(write)
            assert {count_locks() for _ in range(100)} == {own}
            assert not waiting.done()
        assert waiting.result()


def test_a_job_that_is_nobodys_makes_no_owner_wait_and_is_never_lost(library):
    with holding(library, "ana") as first:
        owe(first, Stage.ENCODE, Owed("100% it's \\"))
        with library.catalog.writing(["bob"]) as second:
            owe(second, Stage.ENCODE, Owed("100% it's \\"))
        held = claim(library)
    with library.catalog.storing(held.owners) as connection:
        assert jobs.finish(connection, held) == set()
    assert claim(library).revisions == {"100% it's \\": 1}


def test_leases_pass_over_the_jobs_that_an_owner_is_holding(library):
    with library.catalog.writing() as connection:
        owe(connection, Stage.ENCODE, Owed(1, "ana"), Owed(2, "bob"), Owed(3, "cy"))
    with holding(library, "ana") as ana:
        owe(ana, Stage.ENCODE, Owed(1, "ana"))
        held = claim(library)
        with holding(library, "bob") as bob, library.catalog.bookkeeping() as connection:
            owe(bob, Stage.ENCODE, Owed(2, "bob"))
            jobs.renew(connection, held)
            assert (held.ids, jobs.finish(connection, held)) == ([2, 3], {"3"})
    assert claim(library).ids == [1]


def test_a_result_is_stale_once_its_photo_has_changed_hands(library):
    with library.catalog.writing() as connection:
        owe(connection, Stage.ENCODE, Owed(1, "ana"))
    held = claim(library)
    with library.catalog.writing() as connection:
        connection.execute(tables.jobs.update().values(owner="bob"))
    with library.catalog.storing(held.owners) as connection:
        assert jobs.finish(connection, held) == set()


def test_work_cannot_be_owed_for_an_owner_who_is_not_locked(library):
    with pytest.raises(RuntimeError), library.catalog.writing(["ana"]) as connection:
        owe(connection, Stage.ENCODE, Owed(1, "bob"))


def test_open_transactions_add_to_one_count(library):
    for _ in range(2):
        with ExitStack() as stack:
            for owner in ("ana", "bob", "cy"):
                facts.increase(stack.enter_context(library.catalog.writing([owner])), "photos", 1)
    with library.catalog.reading() as connection:
        assert facts.get(connection, "photos") == 6
        assert len(connection.execute(select(tables.counters)).all()) == 3


def test_owners_and_workers_at_once_lose_nothing(library, monkeypatch):
    monkeypatch.setattr(turns, "COMMAND_SECONDS", 60.0)
    owners, finished = ["ana", "bob", "cy"], threading.Event()
    ids = {owner: upload(library, owner, "dog") for owner in owners}

    def edit(owner, own):
        with Library(library.settings) as other:
            for number in range(4):
                Editor(other, owner).tag([ids[owner]], add=["Common", f"{own} {number}"])

    def work():
        worker = Worker(library)
        while worker.step() or not finished.wait(0.02):
            pass

    with ThreadPoolExecutor(8) as pool:
        workers = [pool.submit(work) for _ in range(2)]
        try:
            list(pool.map(edit, owners * 2, "abcdef"))
        finally:
            finished.set()
        [each.result() for each in workers]
    finish_work(library)
    assert [len(typed(library, id)) for id in ids.values()] == [9] * 3
    with library.catalog.reading() as connection:
        assert facts.get(connection, "statements") == 27
        assert words.most_used(connection, None, 1) == {"common": 3}
        assert not connection.execute(select(tables.jobs)).all()
    assert compare_index(library) == set()
