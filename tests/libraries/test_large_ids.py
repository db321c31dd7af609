"""Ids above 2³², in a library of the first format, on each database and search engine."""

from dataclasses import replace

import pytest
from sqlalchemy import func, select, text

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.access.monitoring import Monitor
from indexer.access.searching import Searcher
from indexer.accounts import Accounts
from indexer.catalog.tables import metadata
from indexer.library import Library
from indexer.operations.backups import back_up, restore
from indexer.operations.health import compare_index
from indexer.pipeline.waiting import finish_work
from indexer.settings import Settings
from tests.libraries.make import PASSWORD
from tests.libraries.released import first_format
from tests.scenes import add, found, id_of, save, typed, upload
from webui.app import create_app

# Cut to 32 bits, the next ids would be those of the library's first photos and batches.
LAST = 2**40


@pytest.fixture(params=["embedded", "servers"])
def library(settings, request):
    if request.param == "servers":
        settings = replace(request.getfixturevalue("site_settings"), broker_url=None)
    with first_format(settings):
        pass
    with Library(settings) as library:
        with library.catalog.writing() as connection:
            for name in (name for name, table in metadata.tables.items() if "id" in table.c):
                count_on_from(connection, name, LAST)
        library.models.choose_encoder()
        yield library


def count_on_from(connection, table, last):
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.setval(func.pg_get_serial_sequence(table, "id"), last)))
    else:
        values = {"table": table, "last": last}
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), values)


def test_photos_are_tagged_found_edited_and_backed_up(library, tmp_path):
    ids = [upload(library, "ann", "beach", take, tags=["Sand"], group="trip") for take in range(3)]
    assert ids == [LAST + 1, LAST + 2, LAST + 3]
    finish_work(library)
    ann, editor = Browser(library, "ann"), Editor(library, "ann")
    assert [ann.photo(id).state for id in ids] == ["tagged"] * 3
    names, batch = ["beach0.jpg", "beach1.jpg", "beach2.jpg"], ann.photo(ids[0]).photo.batch
    assert batch > LAST
    assert found(library, f"batch:{batch}", "ann") == names
    assert found(library, f"similar:{ids[0]} Sand", "ann", possible=True) == names[1:]
    first = Searcher(library, "ann").search("Sand", sort="date", limit=2)
    rest = Searcher(library, "ann").search("Sand", sort="date", cursor=first.cursor)
    assert [hit.photo.id for hit in first.hits + rest.hits] == ids

    editor.share(batch, True)
    edit = editor.rename("Sand", "Dune")
    assert edit.id > LAST
    assert found(library, "Dune", "bob") == names
    editor.undo(edit.id)
    editor.trash(ids[2:])
    assert editor.empty_trash() == 2
    finish_work(library)
    assert found(library, "Sand", "bob") == names[:2]
    assert typed(library, id_of(library, "dog0.jpg")) == ["Rex"]
    assert compare_index(library) == set()

    back_up(library, tmp_path / "backup")
    with Library(Settings(tmp_path / "restored")) as restored:
        restore(restored, tmp_path / "backup")
        assert id_of(restored, "beach1.jpg") == ids[1]


def test_failures_logins_tokens_and_the_api_take_them(library, tmp_path):
    (tmp_path / "new").mkdir()
    (tmp_path / "new" / "words.jpg").write_text("no photo")
    add(library, save(tmp_path / "new" / "hill.jpg").parent)
    assert Monitor(library, "ann").dismiss(f"file-{LAST + 1}") == 1

    accounts = Accounts(library)
    assert accounts.authenticate("ann", PASSWORD, "127.0.0.1").name == "ann"
    token = accounts.issue("ann", "api")
    assert token.id == LAST + 1
    client, id = create_app(library).test_client(), id_of(library, "hill.jpg")
    signed = {"Authorization": f"Bearer {token.secret}"}
    client.post("/api/v1/edits", json={"photos": [id], "add": ["Hill"]}, headers=signed)
    photo = client.get(f"/api/v1/photos/{id}", headers=signed).json
    assert (photo["id"], photo["tags"][0]["name"]) == (LAST + 1, "Hill")
    accounts.revoke("ann", token.id)
    assert client.get(f"/api/v1/photos/{id}", headers=signed).status_code == 401
