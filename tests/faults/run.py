"""The fault run: things die and freeze, while nothing may be lost and reads must be answered.

python -m tests.faults.run [--faults 50] [--seed 1] [--photos 20000] [--embedded]
"""

import argparse
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from indexer.access.browsing import Browser
from indexer.access.monitoring import Monitor
from indexer.access.searching import Searcher
from indexer.operations.health import compare_index
from indexer.query.tree import And, Batch, Not, Tag, join
from tagger.words.normal_forms import normal_form
from tests.faults.archive import SMALLEST
from tests.faults.client import Client
from tests.faults.readers import Readers
from tests.faults.setups import Embedded, Site
from tests.waiting import eventually


def fault_run(kind, faults=0, seed=1, archive_size=SMALLEST, seconds=1.5):
    """Raises AssertionError if anything was lost or a read failed. Returns what happened, in words.

    Without a number of `faults`, each kind strikes once. A fault lasts for up to about `seconds`,
    and so does the calm before it.
    """
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory(prefix="tagrank-faults-") as place, ExitStack() as stack:
        (folder := Path(place)).chmod(0o755)
        (log := folder / "tagrank.log").touch()
        stack.push(lambda failed, *_: failed and print(log.read_text()[-6000:]))
        setup = kind(folder, stack, chance, archive_size)
        client, readers = Client(setup.port, seed), Readers(setup.port)
        writers = [client, *filter(None, [setup.items])]
        for each in (*writers, readers):
            stack.callback(each.finishing.set)
            each.start()
        readers.await_answers()
        # Every kind of fault strikes once, before chance takes over.
        names = [*setup.faults, *chance.choices(list(setup.faults), k=faults)][: faults or None]
        for number, name in enumerate(names, 1):
            print(f"{time.strftime('%X')} fault {number}: {name}", file=sys.stderr)
            fault = setup.faults[name]
            client.await_upload()
            time.sleep(chance.uniform(0, seconds))
            with readers.excusing(fault.takes), fault.strike():
                time.sleep(chance.uniform(0, seconds * fault.length))
                # The search server may still be starting after an earlier fault.
                readers.await_answers(without={*fault.takes, *readers.away & {"search"}})
                if fault.uploads_go_on:
                    client.await_upload()
                if fault.tagging_goes_on:
                    await_tags(setup.library, max(client.photos))
        client.await_upload()
        for each in writers:
            each.finishing.set()
        eventually(lambda: not any(each.is_alive() for each in writers))
        setup.recover()
        verify(setup, client)
        readers.await_answers()
    items = f", {setup.items.writes:,} writes of items" if setup.items else ""
    return (
        f"{len(client.photos):,} uploads, {client.corrections:,} corrections{items} and "
        f"{readers.answered.total():,} reads came through {len(names)} faults: "
        f"{dict(Counter(names))}. The slowest read took {readers.slowest:.1f} s."
    )


def await_tags(library, id):
    eventually(lambda: Browser(library, None).photo(id).state == "tagged")


def verify(setup, client):
    library, photos = setup.library, len(client.photos) + setup.archive.size
    monitor, searcher = Monitor(library, None), Searcher(library, None)
    seconds = 120 + 3 * len(client.photos) + photos / 20
    eventually(lambda: not monitor.status().queue, seconds)
    if items := setup.items:
        assert not items.error, repr(items.error)
        # A source that was away is tried again later, and each new ranking is told to the site.
        eventually(lambda: not monitor.status().queue and items.are_settled(), seconds + 300)
        items.verify()
        photos += len(items.kept)
    status = monitor.status()
    assert not client.error, repr(client.error)
    assert (status.photos, status.failures) == (photos, [])
    setup.archive.verify()
    assert compare_index(library) == set()
    for id, expected in client.photos.items():
        photo = Browser(library, None).photo(id)
        assert photo.state == "tagged"
        with library.files.open(photo.photo.path) as file:
            assert file.read() == expected.content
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
    parser.add_argument("--photos", type=int, default=20_000, help="how many a rename concerns")
    parser.add_argument("--embedded", action="store_true")
    options = parser.parse_args()
    # So that the servers are stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    kind = Embedded if options.embedded else Site
    print(fault_run(kind, options.faults, options.seed, max(options.photos, SMALLEST)))
