"""A released library gains what its files say, without a scan of their folders."""

import json
import os
from dataclasses import replace

import pytest
from sqlalchemy import select

from indexer.intake.arrivals import digest_of, location_of
from indexer.library import Library
from indexer.pipeline.waiting import finish_work
from indexer.reading.records import Listing
from tests.indexer.reading.files import put, said
from tests.libraries.released import first_format
from tests.libraries.test_upgrade import AWAY
from tests.scenes import add, found, id_of, save, sidecar, typed

TAKEN = "2019-07-01 10:30:00"


def lay(connection, tables, name, path):
    """Make this file the one that the stored photo was read from."""
    photos, sources = tables["photos"], tables["sources"]
    id = connection.scalar(select(photos.c.id).filter_by(name=name))
    place = {"path": os.fsencode(path)}
    connection.execute(
        photos.update().filter_by(id=id).values(**place, name=path.name, digest=digest_of(path))
    )
    theirs = sources.c.photo_id == id
    connection.execute(sources.delete().where(theirs, sources.c.manifest.is_not(None)))
    connection.execute(sources.update().where(theirs).values(**place, location=location_of(path)))


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "Pictures"


def released(settings, folder):
    shot = save(folder / "Drossmoor" / "a.jpg", taken=TAKEN)
    keywords = {"lr:hierarchicalSubject": ["Places|Lisboa", "Blurry", "Año"]}
    put(sidecar(shot), said(keywords | {"dc:title": "Quillmere", "xmp:Rating": "5"}))
    edit = save(shot.with_name("a-edited.jpg"), "a", take=1, taken=TAKEN)
    with first_format(settings) as (connection, tables):
        lay(connection, tables, "a.jpg", shot)
        lay(connection, tables, "forest0.jpg", edit)
        lay(connection, tables, "street0.jpg", save(folder / "Town" / "street.jpg"))
        upload = tables["photos"].update().filter_by(name="dog0.jpg")
        connection.execute(upload.values(name="IMG-20180316-WA0012.jpg"))
    return Library(replace(settings, broker_url=None))


@pytest.mark.parametrize("set_up", ["settings", "site_settings"])
def test_its_files_are_read_again_in_the_background(request, set_up, folder):
    with released(request.getfixturevalue(set_up), folder) as library:
        finish_work(library)
        for query in ("Quillmere", "rating:5", "Drossmoor", "Oma taken:2019"):
            assert found(library, query, "ann") == ["a-edited.jpg"], query
        tags = ["Año", "Lisbon", "Oma", "Places", "Still owed"]
        assert typed(library, id_of(library, "a-edited.jpg")) == tags
        assert found(library, "taken:2018", "bob") == ["IMG-20180316-WA0012.jpg"]
        assert "street.jpg" not in found(library)
        assert add(library, folder, owner="ann").unchanged == 3


def test_a_drive_that_was_away_is_read_at_its_next_scan(settings, folder):
    with released(settings, folder) as library:
        away = folder.rename(folder.with_name("away"))
        finish_work(library)
        assert {"a.jpg", "a-edited.jpg"} < set(found(library))
        add(library, away.rename(folder), owner="ann")
        assert found(library, "Quillmere") == ["a-edited.jpg"]


@pytest.mark.parametrize(
    ("then", "now", "is_shared"),
    [
        (True, {"title": "The mill"}, False),
        (True, {"tags": ["New"]}, False),
        (False, {"title": "The mill"}, True),
    ],
)
def test_its_manifest_shares_only_what_it_did_not_before(settings, folder, then, now, is_shared):
    photo, manifest = save(folder / "a.jpg"), folder / "list.jsonl"
    with first_format(settings) as (connection, tables):
        lay(connection, tables, "a.jpg", photo)
        row = {"location": location_of(photo, manifest), "owner": "ann", "photo_id": AWAY}
        row |= {"path": os.fsencode(photo), "manifest": os.fsencode(manifest), "keywords": []}
        signature = Listing(manifest, 1, shared=then).signature
        connection.execute(tables["sources"].insert().values(**row, signature=signature))
    manifest.write_text(json.dumps({"path": "a.jpg", "shared": True, **now}))
    with Library(settings) as library:
        add(library, manifest, owner="ann")
        assert ("a.jpg" in found(library, "", "bob")) == is_shared
