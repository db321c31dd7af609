from dataclasses import replace

import pytest

from indexer.library import Library


@pytest.fixture
def postgresql_library(settings, database_url):
    with Library(replace(settings, database_url=database_url)) as library:
        yield library
