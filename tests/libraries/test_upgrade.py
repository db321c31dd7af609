"""What the step from the first format to the second does, on each database."""

from dataclasses import replace

import pytest
from sqlalchemy import select

from indexer.catalog.jobs import Stage, Urgency
from indexer.catalog.tables import features, jobs
from indexer.library import Library
from tests.libraries.released import first_format


@pytest.fixture(params=["embedded", "servers"])
def settings(settings, request):
    if request.param == "embedded":
        return settings
    return replace(request.getfixturevalue("site_settings"), broker_url=None)


def owed(connection, stage):
    return dict(
        connection.execute(select(*jobs.c["subject", "urgency"]).filter_by(stage=stage)).all()
    )


def test_photos_are_encoded_again_and_the_tagger_is_trained_at_leisure(settings):
    with first_format(settings) as (connection, _):
        waiting = owed(connection, Stage.ENCODE)
    with Library(settings) as library, library.catalog.reading() as connection:
        again = {str(id): Urgency.UPKEEP for id in connection.scalars(select(features.c.photo_id))}
        assert (len(again), len(waiting)) == (4, 1)
        assert owed(connection, Stage.ENCODE) == again | waiting
        assert list(owed(connection, Stage.TRAIN)) == [""]


def test_a_new_library_owes_nothing(settings):
    with Library(settings) as library, library.catalog.reading() as connection:
        assert connection.execute(select(jobs)).all() == []
