"""What the step from the first format to the second does, on each database."""

from dataclasses import replace

import pytest
from sqlalchemy import select

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.monitoring import Monitor
from indexer.access.searching import Searcher
from indexer.accounts import Accounts
from indexer.catalog.jobs import Stage, Urgency
from indexer.catalog.tables import features, jobs
from indexer.library import Library
from indexer.pipeline.waiting import finish_work
from tests.indexer.sharing.seeing import seen_by
from tests.libraries.released import first_format
from tests.scenes import found, typed

# The ids of three uploads, and of their batches. Ann shares the first, and the last is Bob's.
DOG, STREET, CAT = 2, 3, 4
# A photo of a folder, which is not in the archive.
AWAY = 1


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


def test_a_photo_whose_file_is_away_keeps_its_features_and_has_not_failed(settings):
    def stored(connection, table):
        return {row.photo_id: row for row in connection.execute(select(table))}

    with first_format(settings) as (connection, tables):
        before = stored(connection, tables["features"])
    with Library(settings) as library:
        library.models.choose_encoder()
        finish_work(library)
        with library.catalog.reading() as connection:
            after = stored(connection, features)
        assert not Browser(library, "ann").photo(AWAY).photo.path.exists()
        assert Browser(library, "ann").photo(AWAY).state == "tagged"
        status = Monitor(library, "ann").status()
    assert after[DOG].version > before[DOG].version
    assert (after[AWAY].vector, after[AWAY].version) == (before[AWAY].vector, before[AWAY].version)
    assert (status.queue, [each.file for each in status.failures]) == ({}, ["broken.jpg"])


def test_a_new_library_owes_nothing(settings):
    with Library(settings) as library, library.catalog.reading() as connection:
        assert connection.execute(select(jobs)).all() == []


def test_a_shared_batch_shares_the_photos_that_it_had_outside_the_trash(settings):
    with first_format(settings) as (connection, tables):
        connection.execute(tables["photos"].update().filter_by(id=STREET).values(batch_id=DOG))
    with Library(settings) as library:
        # Before any worker has run, with the index that the release left.
        assert seen_by(library, "bob") == found(library, "Rex", "bob") == ["dog0.jpg"]
        Editor(library, "ann").restore([STREET])
        assert seen_by(library, "bob") == ["dog0.jpg"]
        Editor(library, "ann").share(DOG, False)
        assert seen_by(library, "bob") == []


def test_a_removed_users_sharing_ends(settings):
    with first_format(settings) as (connection, tables):
        connection.execute(tables["batches"].update().values(shared=True))
        connection.execute(tables["users"].delete().filter_by(name="bob"))
    with Library(settings) as library:
        assert seen_by(library, "eve") == ["a.jpg", "dog0.jpg", "forest0.jpg"]


@pytest.mark.parametrize("same_bytes", [False, True])
def test_two_spellings_become_one_owner_who_loses_nothing(settings, same_bytes):
    with first_format(settings) as (connection, tables):
        for table in tables.values():
            if "owner" in table.c:
                connection.execute(table.update().filter_by(owner="bob").values(owner="ANN"))
        if same_bytes:
            photos = tables["photos"]
            dogs = connection.scalar(select(photos.c.digest).filter_by(id=DOG))
            connection.execute(photos.update().filter_by(id=CAT).values(digest=dogs))
    with Library(settings) as library:
        tom = DOG if same_bytes else CAT
        assert [hit.photo.id for hit in Searcher(library, "ann").search("Tom").hits] == [tom]
        assert typed(library, tom) == (["Rex", "Tom"] if same_bytes else ["Tom"])
        assert seen_by(library, "bob") == ["dog0.jpg"]
        assert Accounts(library).owners_without_account() == {}
