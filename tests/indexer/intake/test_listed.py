"""Photos that a manifest lists, and that lie in an indexed folder too."""

import json

import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from tests.scenes import add, found, id_of, label, save, typed


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "photos"


@pytest.fixture
def listing(tmp_path):
    def write(name, **said):
        manifest = tmp_path / "list.jsonl"
        manifest.write_text(json.dumps({"path": f"photos/{name}", **said}))
        return manifest

    return write


def photo(library, name):
    return Browser(library, None).photo(id_of(library, name)).photo


def test_a_sidecar_and_a_manifest_each_take_back_their_own_tags(either_library, folder, listing):
    library, path = either_library, save(folder / "a.jpg", tags=["Lisbon", "Porto"])
    add(library, listing("a.jpg", tags=["Oma", "Opa"]))
    assert add(library, folder).unchanged == 1
    id = id_of(library, "a.jpg")
    label(path, ["Porto"])
    add(library, folder)
    assert typed(library, id) == ["Oma", "Opa", "Porto"]
    assert add(library, listing("a.jpg", tags=["Oma"])).updated == 1
    assert typed(library, id) == ["Oma", "Porto"]


def test_a_manifests_tags_stay_with_a_photo_that_loses_its_name(either_library, folder, listing):
    a, b = save(folder / "a.jpg"), save(folder / "b.jpg")
    add(either_library, folder, listing("a.jpg", tags=["Oma"]))
    a.rename(folder / "c.jpg")
    b.rename(a)
    add(either_library, folder)
    assert typed(either_library, id_of(either_library, "c.jpg")) == ["Oma"]
    assert typed(either_library, id_of(either_library, "a.jpg")) == []


def test_a_manifests_date_holds_until_the_file_gives_a_new_one(library, folder, listing):
    path = save(folder / "a.jpg", taken="2020-05-01 08:00:00")
    add(library, folder)
    add(library, listing("a.jpg", taken="1999-12-31T23:00"))
    label(path, ["Oma"])
    add(library, folder)
    assert found(library, "taken:1999") == ["a.jpg"]
    save(path, taken="2021-05-01 08:00:00")
    add(library, folder)
    assert found(library, "taken:2021") == ["a.jpg"]


def test_a_manifest_shares_and_unshares_only_when_it_changes(library, folder, listing):
    path = save(folder / "a.jpg")
    save(folder / "b.jpg")
    add(library, folder)
    add(library, manifest := listing("a.jpg", shared=True))
    assert found(library, viewer="bob") == ["a.jpg"]
    add(library, listing("a.jpg", tags=["Oma"]))
    assert found(library, viewer="bob") == ["a.jpg"]
    add(library, listing("a.jpg", shared=False))
    assert found(library, viewer="bob") == []

    add(library, listing("a.jpg", shared=True))
    Editor(library, None).share(photo(library, "a.jpg").batch, False)
    label(path, ["Lisbon"])
    assert add(library, manifest).updated == 1
    assert found(library, viewer="bob") == []
