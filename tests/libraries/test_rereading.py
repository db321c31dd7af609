"""A released library gains what its files say, without a scan of their folders."""

import json
import os
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import select

from indexer.access.browsing import Browser
from indexer.intake.arrivals import digest_of, location_of
from indexer.library import Library
from indexer.pipeline.waiting import finish_work
from indexer.reading.records import Listing
from tests.indexer.reading.files import iptc, jpeg, put, said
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


@contextmanager
def reread(settings, file, keywords=(), verdicts=None, listed=()):
    """The first photo was read from this file, which gave these keywords."""
    with first_format(settings) as (connection, tables):
        lay(connection, tables, "a.jpg", file)
        sources, corrections = tables["sources"], tables["corrections"]
        connection.execute(sources.update().filter_by(photo_id=AWAY).values(keywords=keywords))
        if listed:
            row = {"location": location_of(file, Path("/list.csv")), "manifest": b"/list.csv"}
            row |= {"owner": "ann", "photo_id": AWAY, "path": os.fsencode(file), "signature": "x"}
            connection.execute(sources.insert().values(**row, keywords=[[each] for each in listed]))
        connection.execute(corrections.delete().filter_by(photo_id=AWAY))
        for name, verdict in (verdicts or {}).items():
            said = {"photo_id": AWAY, "key": name.lower(), "name": name, "verdict": verdict}
            connection.execute(corrections.insert().values(said))
    with Library(settings) as library:
        # As when the folder is copied back, or its permissions change.
        for each in file.parent.iterdir():
            each.touch()
        finish_work(library)
        yield Browser(library, "ann").photo(AWAY)


def own(photo):
    return sorted(tag.name for tag in photo.tags if tag.source == "owner")


def test_an_unread_export_revives_no_rejected_tag(settings, folder):
    file = save(folder / "a.jpg", tags=["Oma"])
    with reread(settings, file, verdicts={"Oma": "removed"}) as photo:
        assert (own(photo), list(photo.removed)) == ([], ["Oma"])


def test_an_export_revives_no_undone_rejection(settings, folder):
    file = save(folder / "a.jpg")
    put(sidecar(file), said({"tagrank:Removed": ["Blurry"]}))
    with reread(settings, file) as photo:
        assert not photo.removed


@pytest.mark.parametrize("repeated", [[], ["Italy", "Places"]])
def test_a_rejected_keywords_parents_stay_if_its_file_repeats_them(settings, folder, repeated):
    file = save(folder / "a.jpg")
    lists = {"lr:hierarchicalSubject": ["Places|Italy|Rome"], "dc:subject": [*repeated, "Rome"]}
    put(sidecar(file), said(lists))
    keywords = [["Rome", "Places", "Italy"], *([name] for name in repeated)]
    with reread(settings, file, keywords, {"Rome": "removed"}) as photo:
        assert own(photo) == repeated


def test_the_keywords_of_a_distant_flickr_record_stay(settings, folder):
    with reread(settings, save(folder / "hill_12345678902.jpg"), [["Hill"]]) as photo:
        assert own(photo) == ["Hill"]


@pytest.mark.parametrize(("keywords", "listed"), [([], ["Example, Pat"]), (["Example", "Pat"], [])])
def test_a_joined_iptc_record_is_read_as_it_was(settings, folder, keywords, listed):
    file = put(folder / "a.jpg", jpeg(iptc=iptc(b"Example, Pat")))
    with reread(settings, file, [[name] for name in keywords], listed=listed) as photo:
        assert own(photo) == keywords + listed


@pytest.mark.parametrize("shared", ["a.jpg", "a-edited.jpg"])
def test_a_shared_photo_is_not_paired_with_a_private_one(settings, folder, shared):
    names = {"a.jpg", "a-edited.jpg"}
    [private] = names - {shared}
    with first_format(settings) as (connection, tables):
        for take, (stored, name) in enumerate([("a.jpg", private), ("dog0.jpg", shared)]):
            lay(connection, tables, stored, save(folder / name, "a", take, taken=TAKEN))
    with Library(settings) as library:
        finish_work(library)
        add(library, folder, owner="ann")
        assert names & set(found(library, "", "bob")) == {shared}
        assert names < set(found(library, "", "ann"))
