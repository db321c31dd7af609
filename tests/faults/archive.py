"""Many photos with one tag, which is renamed again and again while processes are killed."""

import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from more_itertools import chunked

from indexer.access.editing import MAX_PHOTOS, Editor
from indexer.catalog import jobs, reconciling, statements, verdicts
from indexer.catalog.batches import Origin
from indexer.catalog.jobs import Stage, Urgency
from indexer.catalog.verdicts import Verdict
from indexer.intake.arrivals import Arrival
from indexer.intake.registering import Registrar
from indexer.reading.records import Description, Keyword
from tests.faults.client import insist

SMALLEST = MAX_PHOTOS + 1


class Archive:
    """Its photos have no pixels, so that they are quick to make. Every tenth rejects the tag."""

    def __init__(self, library, size):
        self.library, self.size = library, size
        self.names, self.undoable, self.renames = ["name 0"], [], 0
        for ids in chunked(range(1, size + 1), 500):
            with library.catalog.writing() as connection:
                hours = library.settings.batch_hours
                registrar = Registrar(connection, library.files, hours, Urgency.IMPORT)
                registrar.register(list(map(_arrival, ids)))
                rejecting = list(filter(_rejects, ids))
                rejection = Verdict("name 0", "removed")
                verdicts.write(connection, {(id, "name 0"): rejection for id in rejecting})
                reconciling.reconcile(connection, rejecting, Urgency.IMPORT)
                jobs.finish(connection, jobs.claim(connection, Stage.ENCODE, Urgency.IMPORT, 500))
        library.index.rebuild()

    @contextmanager
    def killed_in_an_edit(self, port, chance, kills):
        """Enter `kills` once a rename or its undoing is partly done. Repeat if it was too quick."""
        for _ in range(10):
            edit = (
                self._undo(port) if self.undoable and chance.random() < 0.5 else self._rename(port)
            )
            deadline = time.monotonic() + 120
            while self._pending(edit) == self.size:
                assert time.monotonic() < deadline, "the edit never began"
                time.sleep(0.01)
            with ExitStack() as stack:
                for kill in kills():
                    stack.enter_context(kill)
                if self._pending(edit):
                    yield
                    return
        raise AssertionError("no edit was caught half done")

    def verify(self):
        with self.library.catalog.reading() as connection:
            said = statements.load(connection, range(1, self.size + 1))
        for id in range(1, self.size + 1):
            # A rejection stays on each name that the tag has borne.
            expected = dict.fromkeys(self.names, False) if _rejects(id) else {self.names[-1]: True}
            assert dict(said[id].values()) == expected

    def _rename(self, port):
        self.renames += 1
        self.names.append(f"name {self.renames}")
        body = {"old": self.names[-2], "new": self.names[-1]}
        self.undoable.append(insist(port, "POST", "renames", json=body).json()["id"])
        return self.undoable[-1]

    def _undo(self, port):
        self.names.pop()
        insist(port, "DELETE", f"edits/{self.undoable[-1]}")
        return self.undoable.pop()

    def _pending(self, edit):
        return Editor(self.library, None).progress(edit).pending


def _rejects(id):
    return id % 10 == 0


def _arrival(id):
    keywords = () if _rejects(id) else (Keyword("name 0"),)
    description = Description(4, 3, "image/jpeg", None, keywords)
    path, origin = Path(f"/archive/{id}.jpg"), Origin(f"box {id // 100}", "A box")
    return Arrival("me", path, path.name, "", f"{id:064x}", description, origin)
