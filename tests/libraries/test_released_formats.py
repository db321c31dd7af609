import json
import shutil
from pathlib import Path

import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.accounts import Accounts
from indexer.catalog.database import SCHEMA
from indexer.library import Library
from indexer.operations.backups import restore
from indexer.operations.health import compare_index
from indexer.pipeline.waiting import finish_work
from indexer.settings import Settings
from tests.libraries.make import PASSWORD
from tests.scenes import found, id_of, typed

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.stem)
def stored(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path / "stored")
    return tmp_path / "stored"


def assert_whole(library, stored):
    finish_work(library)
    ann, accounts = Browser(library, "ann"), Accounts(library)
    id = id_of(library, "a.jpg")
    assert typed(library, id) == ["Año", "Lisbon", "Oma", "Places", "Summer"]
    assert ann.photo(id).removed == ["Blurry"]
    assert found(library, "Lisbon taken:2019-07-01", "ann") == ["a.jpg"]
    assert found(library, "", "bob") == ["cat0.jpg", "dog0.jpg"]
    assert [photo.name for photo in ann.trash()] == ["street0.jpg"]
    assert ann.photo(id_of(library, "forest0.jpg")).state == "tagged"
    assert ann.original(id_of(library, "dog0.jpg")).path.is_file()
    assert accounts.authenticate("bob", PASSWORD, "127.0.0.1").name == "bob"
    token = json.loads((stored / "expected.json").read_text())["token"]
    assert accounts.holder(token, "api").name == "ann"
    assert compare_index(library) == set()
    Editor(library, "ann").tag([id], add=["New"])
    assert "a.jpg" in found(library, "New")


def test_the_present_format_is_kept():
    assert SCHEMA in [archive.stem for archive in ARCHIVES]


def test_a_stored_library_opens_whole(stored):
    with Library(Settings(stored)) as library:
        library.models.choose_encoder()
        assert_whole(library, stored)


def test_it_restores_as_a_backup_into_either_database(stored, either_library):
    restore(either_library, stored)
    either_library.models.choose_encoder()
    assert_whole(either_library, stored)
