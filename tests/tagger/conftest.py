import pytest

from tests.tagger.world import World


@pytest.fixture
def world():
    return World()
