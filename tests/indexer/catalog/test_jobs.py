import time

import pytest

from indexer.catalog import jobs, tables
from indexer.catalog.jobs import Owed, Stage, Urgency


@pytest.fixture
def connection(either_library):
    with either_library.catalog.writing() as connection:
        yield connection


def owe(connection, *ids, urgency=Urgency.IMPORT):
    jobs.owe(connection, Stage.ENCODE, map(Owed, ids), urgency)


def claim(connection, most=64):
    return jobs.claim(connection, Stage.ENCODE, Urgency.IMPORT, most)


def test_two_workers_never_hold_the_same_job(connection):
    owe(connection, 1, 2, 3)
    assert claim(connection, 2).ids == [1, 2]
    assert claim(connection, 2).ids == [3]
    assert claim(connection) is None


def test_a_result_is_stale_if_its_job_was_owed_again(connection):
    owe(connection, 1, 2)
    held = claim(connection)
    owe(connection, 2)
    assert jobs.finish(connection, held) == {"1"}
    assert claim(connection).ids == [2]


def test_a_worker_that_lost_its_lease_stores_nothing(connection, monkeypatch):
    monkeypatch.setattr(jobs, "LEASE_SECONDS", -1)
    owe(connection, 1)
    late, second = claim(connection), claim(connection)
    assert jobs.finish(connection, late) == set()
    assert jobs.finish(connection, second) == {"1"}


def test_owing_again_can_only_make_a_job_more_urgent(connection):
    owe(connection, 1, urgency=Urgency.WAITED_FOR)
    owe(connection, 1, urgency=Urgency.UPKEEP)
    assert jobs.ready(connection) == {Stage.ENCODE: Urgency.WAITED_FOR}


def test_only_the_job_that_keeps_failing_is_set_aside(connection):
    owe(connection, *range(48))
    done = set()
    while held := claim(connection, 48):
        if 17 in held.ids:
            jobs.fail(connection, held, "crashed")
        else:
            done |= jobs.finish(connection, held)
    assert done == {str(id) for id in range(48) if id != 17}
    assert jobs.ready(connection) == {}


def shift_machine_clock(monkeypatch, seconds):
    now = time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: now() + seconds * 10**9)
    monkeypatch.setattr(time, "time", lambda: now() / 1e9 + seconds)


def test_a_dead_workers_jobs_are_free_after_the_clock_is_set_back(connection):
    owe(connection, 1)
    claim(connection)
    connection.execute(tables.jobs.update().values(not_before=tables.jobs.c.not_before + 3600))
    assert jobs.ready(connection) == {Stage.ENCODE: Urgency.IMPORT}
    assert claim(connection).ids == [1]
    assert claim(connection) is None


@pytest.mark.parametrize("seconds", [-3600, 3600])
def test_a_machine_with_a_wrong_clock_respects_a_lease(connection, monkeypatch, seconds):
    owe(connection, 1, 2)
    claim(connection, 1)
    with monkeypatch.context() as patch:
        shift_machine_clock(patch, seconds)
        assert claim(connection).ids == [2]
    assert claim(connection) is None


def test_jobs_keep_their_order_when_the_clock_is_set_back(connection, monkeypatch):
    owe(connection, 1, 2)
    shift_machine_clock(monkeypatch, -3600)
    owe(connection, 3)
    assert claim(connection).ids == [1, 2, 3]


def test_ranking_waits_only_for_its_owners_earlier_lesson_in_its_first_run(connection):
    def rankable():
        held = jobs.claim(connection, Stage.RANK, Urgency.WAITED_FOR, 64)
        jobs.release(connection, held)
        return sorted(held.ids)

    jobs.owe(connection, Stage.RANK, [Owed(1, "ann")], Urgency.WAITED_FOR)
    jobs.owe(connection, Stage.TEACH, [Owed("rex", "ann")], Urgency.WAITED_FOR)
    jobs.owe(connection, Stage.RANK, [Owed(2, "ann"), Owed(3, "bob")], Urgency.WAITED_FOR)
    assert rankable() == [1, 2, 3]
    assert jobs.claim(connection, Stage.TEACH, Urgency.WAITED_FOR, 8)
    assert rankable() == [1, 3]
    jobs.owe(connection, Stage.TEACH, [Owed("rex", "ann")], Urgency.WAITED_FOR)
    assert rankable() == [1, 2, 3]
