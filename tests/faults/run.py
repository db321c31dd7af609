"""The fault run: things die while uploads and corrections stream in, and nothing may be lost.

python -m tests.faults.run [--faults 50] [--seed 1] [--embedded]
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from indexer.access.browsing import Browser
from indexer.access.monitoring import Monitor
from indexer.access.searching import Searcher
from indexer.library import Library
from indexer.operations.health import compare_index
from indexer.query.tree import And, Batch, Not, Tag, join
from tagger.words.normal_forms import normal_form
from tests.faults.client import Client
from tests.faults.setups import Embedded, Site
from tests.waiting import eventually


def fault_run(kind, faults, seed):
    """Raises AssertionError if anything was lost. Returns what happened, in words."""
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory(prefix="tagrank-faults-") as name, ExitStack() as stack:
        (folder := Path(name)).chmod(0o755)
        stack.push(
            lambda failed, *_: failed and print((folder / "tagrank.log").read_text()[-6000:])
        )
        setup = kind(folder, stack, chance)
        client = Client(setup.port, seed)
        client.start()
        # Every kind of fault strikes once, before chance takes over.
        names = [*setup.faults, *chance.choices(list(setup.faults), k=faults)][:faults]
        for fault in names:
            await_upload(client)
            time.sleep(chance.uniform(0, 1.5))
            with setup.faults[fault]():
                time.sleep(chance.uniform(0, 1.5))
                if fault in setup.SURVIVABLE:
                    await_upload(client)
        await_upload(client)
        client.finishing.set()
        eventually(lambda: not client.is_alive())
        setup.recover()
        with Library(setup.settings) as library:
            verify(library, client)
    return (
        f"{len(client.photos)} uploads and {client.corrections} corrections came through "
        f"{len(names)} faults: {dict(Counter(names))}"
    )


def await_upload(client):
    before = len(client.photos)
    eventually(lambda: len(client.photos) > before)


def verify(library, client):
    monitor, searcher = Monitor(library, None), Searcher(library, None)
    eventually(lambda: not monitor.status().queue, seconds=120 + 3 * len(client.photos))
    status = monitor.status()
    assert client.server_errors == []
    assert (status.photos, status.failures) == (len(client.photos), [])
    assert compare_index(library) == set()
    for id, expected in client.photos.items():
        photo = Browser(library, None).photo(id)
        assert photo.state == "tagged"
        assert photo.photo.path.read_bytes() == expected.content
        assert {tag.name for tag in photo.tags if tag.source == "owner"} == expected.typed
        assert set(photo.removed) == expected.removed
        # Not as text, where a word that no photo has any more would be matched by look.
        typed = [Tag(normal_form(name)) for name in expected.typed]
        removed = [Not(Tag(normal_form(name))) for name in expected.removed]
        query = join(And, [Batch(photo.photo.batch), *typed, *removed])
        results = searcher.match(query, possible=False, sort="relevance", limit=1000)
        assert id in [hit.photo.id for hit in results.hits]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--embedded", action="store_true")
    options = parser.parse_args()
    print(fault_run(Embedded if options.embedded else Site, options.faults, options.seed))
