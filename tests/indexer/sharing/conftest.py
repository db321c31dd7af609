import pytest


@pytest.fixture
def library(either_library):
    """Each set-up has its own SQL and its own index, and either could leak."""
    return either_library
