"""After an erasure, every store is searched for what it should no longer hold."""

import io
import json
import zipfile

from sqlalchemy import inspect

from indexer.access.editing import Editor
from indexer.accounts import Accounts
from indexer.catalog import erasing
from indexer.site import upkeep
from indexer.site.receivers import fill_sink
from tests.scenes import upload

OWNER, WORD, TITLE = "Zebedee", "Quixotl", "Xanadu"
_OTHERS = 20


def unpacked(content):
    if not content.startswith(b"PK"):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def in_folder(folder):
    return {str(path): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def in_catalog(library):
    with library.catalog.reading() as connection:
        return {
            table: repr(connection.exec_driver_sql(f'SELECT * FROM "{table}"').all()).encode()
            for table in inspect(connection).get_table_names()
        }


def traces(stores):
    texts = {name: unpacked(content).lower() for name, content in stores.items()}
    wanted = [each.lower().encode() for each in (OWNER, WORD, TITLE)]
    return {name for name, text in texts.items() if any(each in text for each in wanted)}


def pictures(stores):
    return sum(name.endswith(".jpg") for name in stores)


def fill_for_training(site):
    """A model learns no word in a smaller library."""
    for id in range(_OTHERS):
        site.put(f"kept{id}", "cat", owner="bob", tags=["Minka"])


def fill(site):
    fill_for_training(site)
    site.put("twin", "dog", owner="bob")
    Accounts(site.library).add("root", "a long password")
    Accounts(site.library).add(OWNER, "a long password")
    for take in range(3):
        site.put(take, "dog", take, OWNER, tags=[WORD], title=TITLE, group=f"{TITLE}{take}")
    site.upload(3, "field", owner=OWNER, rejected=WORD)
    site.put(4, owner=OWNER, source=f"{site.files.url}/photos/{OWNER}.jpg")
    Editor(site.library, OWNER).tag([upload(site.library, OWNER, "street")], add=[WORD])
    site.work()


def erase(site):
    site.put(5, "harbour", owner=OWNER, tags=[WORD])
    site.delete(f"owners/{OWNER.upper()}")
    site.work()
    assert [site.get(id) for id in range(6)] == [None] * 6
    assert {state for id, _, state in site.changes()[0] if id.isdecimal()} == {"deleted"}
    assert site.put(0, owner=OWNER, version=1)["state"] == "deleted"
    assert site.tags("kept0", "owner") == {"Minka"}


def test_nothing_in_the_librarys_folder_names_an_erased_owner(site):
    folder = site.library.settings.library
    fill(site)
    held = traces(in_folder(folder))
    assert all(any(part in name for name in held) for part in ("catalog", "index", "models"))
    erase(site)
    site.library.close()
    assert traces(in_folder(folder)) == set()
    assert pictures(in_folder(folder)) == 2


def test_nothing_on_the_servers_does(open_site, site_settings, bucket, index):
    site = open_site(site_settings, storage_url=bucket.url, sink_index=index.name)
    index.create()
    for id in range(6):
        index.put(id, title="The site's own")

    def stores():
        fill_sink(site.library)
        indexes = f",{site.library.index_name}"
        index.call("POST", f"{indexes}/_refresh")
        hits = index.call("GET", f"{indexes}/_search?size=100")["hits"]["hits"]
        documents = {f"{hit['_index']}/{hit['_id']}": json.dumps(hit).encode() for hit in hits}
        return in_catalog(site.library) | bucket.contents() | documents

    fill(site)
    held = traces(stores())
    assert all(any(part in name for name in held) for part in ("photos", "models", index.name))
    erase(site)
    assert (traces(stores()), pictures(stores())) == (set(), 2)
    assert in_folder(site_settings.library) == {}


def test_the_model_forgets_a_second_erasure_once_its_time_has_come(site, monkeypatch):
    monkeypatch.setattr(erasing, "_SECONDS_A_PHOTO", 3600)
    fill_for_training(site)
    for id in range(3):
        site.put(id, take=id, tags=[WORD])
    site.work()
    site.delete("items/kept0")
    site.work()
    site.delete("items/1")
    site.work()
    models = site.library.settings.library / "models"
    assert traces(in_folder(models))
    monkeypatch.setattr(erasing, "_SECONDS_A_PHOTO", 0)
    upkeep.forget_if_due(site.library)
    site.work()
    assert not traces(in_folder(models))
