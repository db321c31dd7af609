import contextvars

import pytest

from indexer import admission
from indexer.errors import Busy


@pytest.fixture
def lane():
    return admission.Lane("tests", running=1, waiting=0, seconds=600)


def pass_through(lane):
    """As another request."""

    def run():
        with admission.request():
            admission.enter(lane)

    contextvars.Context().run(run)


def test_a_full_lane_refuses_at_once_and_is_free_after_a_failure(lane):
    with pytest.raises(KeyError), admission.request():
        admission.enter(lane)
        admission.enter(lane)
        with pytest.raises(Busy, match="other tests"):
            pass_through(lane)
        raise KeyError
    pass_through(lane)


def test_a_request_that_moves_on_frees_its_place(lane):
    with admission.request():
        admission.enter(lane)
        admission.enter(admission.MODELS)
        pass_through(lane)


def test_a_program_is_never_shed(lane):
    with admission.request():
        admission.enter(lane)
        contextvars.Context().run(admission.enter, lane)
        with pytest.raises(Busy):
            pass_through(lane)
