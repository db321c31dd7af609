import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.errors import Unavailable
from indexer.gathering import Gathering
from tests.waiting import eventually


@pytest.mark.parametrize("fails", [False, True])
def test_those_who_come_during_a_step_share_the_next_or_its_failure(fails):
    steps, came, go_on = [], [], threading.Event()

    def step(ids):
        steps.append(set(ids))
        go_on.wait(30)
        if fails and len(steps) == 1:
            raise Unavailable

    def arrive(id):
        yield id
        came.append(id)

    gathering = Gathering(step)
    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(gathering.add, [1])]
        eventually(lambda: steps)
        calls += [pool.submit(gathering.add, arrive(id)) for id in (2, 3, 4)]
        eventually(lambda: len(came) == 3)
        assert not any(call.done() for call in calls)
        go_on.set()
    assert [isinstance(call.exception(), Unavailable) for call in calls] == [fails] * 4
    gathering.add([5])
    assert steps == ([{1}, {5}] if fails else [{1}, {2, 3, 4}, {5}])
