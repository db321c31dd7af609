"""Stores a small library of the present format here. Run it once for each format that is released.

python -m tests.libraries.make
"""

import json
import shutil
import tempfile
from pathlib import Path

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.accounts import Accounts
from indexer.catalog.database import SCHEMA
from indexer.library import Library
from indexer.pipeline.waiting import finish_work
from indexer.settings import Settings
from tests.scenes import add, id_of, save, upload

PASSWORD = "a password for tests"


def fill(library, pictures):
    """Something in every table that holds what people said."""
    for name in ("ann", "bob"):
        Accounts(library).add(name, PASSWORD)
    save(pictures / "a.jpg", tags=["Places|Lisboa", "Blurry", "Año"], taken="2019-07-01 10:30:00")
    (pictures / "broken.jpg").write_text("no photo")
    (manifest := pictures / "list.csv").write_text("path,tags\na.jpg,Summer\n")
    add(library, pictures, manifest)
    rex, trashed = upload(library, "ann", "dog", tags=["Rex"]), upload(library, "ann", "street")
    upload(library, "bob", "cat", tags=["Tom"])
    ann = Editor(library, "ann")
    ann.tag([id_of(library, "a.jpg")], add=["Oma"], remove=["Blurry"])
    ann.rename("Lisboa", "Lisbon")
    ann.trash([trashed])
    ann.share(Browser(library, "ann").photo(rex).photo.batch, True)
    finish_work(library)
    upload(library, "ann", "forest", tags=["Still owed"])
    return {"token": Accounts(library).issue("ann", "api").secret}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "library")
        with Library(Settings(folder, encoder="classic")) as library:
            (folder / "expected.json").write_text(
                json.dumps(fill(library, Path(scratch, "Pictures")))
            )
        shutil.make_archive(Path(__file__).with_name(SCHEMA), "zip", folder)
