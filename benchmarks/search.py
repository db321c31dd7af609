"""How long the top 50 take, with the permission filter on, beside BM25 on the same photos.

    python -m benchmarks.search                                  embedded, 100,000 photos
    python -m benchmarks.search --url http://127.0.0.1:9200      a server, 1,000,000 photos

With --keep FOLDER the indexes stay, and a later run reuses them or goes on filling them.
"""

import multiprocessing
import random
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np
from more_itertools import chunked
from tqdm import trange

from benchmarks.search_baselines import Fts5, ServerBm25
from benchmarks.search_library import BATCH, BLOCK, OWNERS, TAGS, block
from indexer.query.tree import And, Tag, join
from indexer.search import open_engine
from indexer.search.interface import SearchRequest

COMMON, RARE = TAGS[:5], TAGS[1000:]
# Nearly three times the pace of three million uploads a day.
WRITTEN_A_SECOND, WRITTEN_AT_ONCE = 100, 50
# The tags to choose from, how many of them, and how to search.
CASES = {
    "One common tag": (COMMON, 1, {}),
    "One rare tag": (RARE, 1, {}),
    "Two common tags": (COMMON, 2, {}),
    "A common tag, with facets": (COMMON, 1, {"facets": True}),
    "A rare tag, with facets": (RARE, 1, {"facets": True}),
    "A common tag, page 100": (COMMON, 1, {"page": 100}),
    "A common tag, possible matches too": (COMMON, 1, {"possible": True}),
    "A common tag, by confidence": (COMMON, 1, {"sort": "confidence"}),
    "A common tag, by date": (COMMON, 1, {"sort": "date"}),
}
DURING_WRITES = ["One common tag", "A common tag, with facets"]


@click.command(help=__doc__)
@click.option("--url", help="An Elasticsearch or OpenSearch server.")
@click.option("--photos", type=click.IntRange(min=BLOCK))
@click.option("--keep", type=click.Path(path_type=Path, file_okay=False))
@click.option("--searches", default=100, help="How many to time for each row.")
def main(url, photos, keep, searches):
    blocks = (photos or (1_000_000 if url else 100_000)) // BLOCK
    index = f"tagrank-benchmark-{blocks * BLOCK}"
    with ExitStack() as cleanup:
        folder = keep or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(parents=True, exist_ok=True)
        opener = partial(open_engine, url, folder, index=index)
        engine = opener()
        baseline = (
            ServerBm25(engine.server, f"{index}-bm25") if url else Fts5(folder / f"{index}.db")
        )
        if not keep:
            cleanup.callback(engine.drop)
            cleanup.callback(baseline.drop)
        fill(engine, baseline, blocks)
        if url:
            # Otherwise a repeated search would be answered from memory.
            engine.server.call("PUT", f"/{index}*/_settings", {"requests.cache.enable": False})
            # The server compiles its code only after some hundreds of searches.
            compare(engine, baseline, 500, *CASES["One rare tag"])

        print(f"| {blocks * BLOCK:,} photos | Matches | Median | p95 | BM25's p95 | Ratio |")
        print("|---|--:|--:|--:|--:|--:|")
        for name, case in CASES.items():
            report(name, compare(engine, baseline, searches, *case))
        with writes_going_on(opener):
            for name in DURING_WRITES:
                report(f"{name}, during writes", compare(engine, baseline, searches, *CASES[name]))
        photos = block(0, version=time.time_ns())
        seconds = sum(timed(engine.write, batch)[0] for batch in chunked(photos, BATCH))
        print(f"\nWriting in batches of {BATCH} takes {1000 * seconds / BLOCK:.2f} ms a photo.")


def fill(engine, baseline, blocks):
    """A rebuild, which goes on from a little before where the baseline stopped."""
    first = max(0, baseline.count() // BLOCK - 3)

    def read_all():
        for number in trange(first, blocks, desc="Filling", disable=None):
            baseline.write(photos := block(number))
            yield from photos

    if not engine.ready():
        engine.rebuild(read_all)
    assert engine.search(SearchRequest(limit=0)).total == baseline.count() == blocks * BLOCK


def compare(engine, baseline, searches, among, how_many, options):
    """Each search's (seconds, baseline's seconds, matches), after some to warm up."""
    choose = random.Random(0)
    options = dict(options)
    facets, page = options.pop("facets", False), options.pop("page", 1)
    cursors, rows = {}, []
    for _ in range(searches + searches // 2):
        tags, viewer = tuple(choose.sample(among, how_many)), choose.choice(OWNERS)
        request = SearchRequest(join(And, map(Tag, tags)), viewer, **options)
        if page > 1 and tags not in cursors:
            cursors[tags] = engine.search(replace(request, limit=(page - 1) * request.limit)).cursor
        seconds, total = timed(search, engine, replace(request, cursor=cursors.get(tags)), facets)
        baseline_seconds, baseline_total = timed(baseline.search, tags, viewer, facets)
        assert total == baseline_total or request.possible
        rows.append((seconds, baseline_seconds, total))
    return np.array(rows[-searches:])


def search(engine, request, facets):
    if facets:
        engine.facets(request)
    return engine.search(request).total


def report(name, rows):
    median, p95 = 1000 * np.percentile(rows[:, 0], [50, 95])
    baseline = 1000 * np.percentile(rows[:, 1], 95)
    times = f"{median:.1f} ms | {p95:.1f} ms | {baseline:.1f} ms"
    print(f"| {name} | {rows[:, 2].mean():,.0f} | {times} | {p95 / baseline:.2f} |", flush=True)


@contextmanager
def writes_going_on(opener):
    context = multiprocessing.get_context("spawn")
    started, done = context.Event(), context.Event()
    writer = context.Process(target=rewrite, args=(opener, started, done), daemon=True)
    writer.start()
    assert started.wait(120)
    yield
    done.set()
    writer.join()
    assert writer.exitcode == 0


def rewrite(opener, started, done):
    """Write the first photos again and again, which leaves a kept index with the same content."""
    engine = opener()
    while True:
        for photos in chunked(block(0, version=time.time_ns()), WRITTEN_AT_ONCE):
            seconds, _ = timed(engine.write, photos)
            started.set()
            if done.wait(WRITTEN_AT_ONCE / WRITTEN_A_SECOND - seconds):
                return


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


if __name__ == "__main__":
    main()
