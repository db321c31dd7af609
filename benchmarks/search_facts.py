"""How long a search by title or by folder takes, beside one by a tag that finds as many photos.

    python -m benchmarks.search_facts                                embedded
    python -m benchmarks.search_facts --url http://127.0.0.1:9200    a search server

It times the whole search, from the typed words to the first 50 photos' records.
"""

import random
import statistics
import tempfile
import time
from datetime import datetime, timedelta
from itertools import product
from pathlib import Path

import click
from more_itertools import chunked
from tqdm import tqdm

from indexer.access.searching import Searcher
from indexer.catalog.batches import Origin
from indexer.catalog.jobs import Urgency
from indexer.intake.arrivals import Arrival
from indexer.intake.registering import Registrar
from indexer.library import Library
from indexer.reading.records import Description, Details, Keyword
from indexer.settings import Settings

OWNER, ROOT = "ann", Path("/synthetic")
FIELDS = ("tag", "title", "folder")
WORDS = [
    "".join(syllables) + "n" for syllables in product(["ka", "lo", "mi", "ru", "te"], repeat=6)
]
# Each photo has one of 20 common words in each field, and one that 100 photos have.
COMMON, A_RARE_WORD = 20, 100


def word(field: str, number: int) -> str:
    return WORDS[len(FIELDS) * number + FIELDS.index(field)].capitalize()


def arrival(number: int) -> Arrival:
    rare = number // A_RARE_WORD
    tags, title, folder = (
        [word(field, rare % COMMON), word(field, COMMON + rare)] for field in FIELDS
    )
    caption = " ".join(random.Random(number).choices(WORDS[-2000:], k=8))
    details = Details(titles=(" of ".join(title),), captions=(caption,), camera="FUJIFILM X-T3")
    taken = datetime(2000, 1, 1) + timedelta(days=rare)
    return Arrival(
        owner=OWNER,
        path=ROOT.joinpath(*folder, f"IMG_{number}.jpg"),
        name=f"IMG_{number}.jpg",
        signature="unchanged",
        digest=f"{number:064x}",
        description=Description(
            400, 300, "image/jpeg", taken, tuple(map(Keyword, tags)), details=details
        ),
        fallback=Origin("", ""),
        root=ROOT,
    )


def fill(library: Library, photos: int) -> None:
    for numbers in chunked(tqdm(range(photos), "Filling", disable=None), 500):
        with library.catalog.writing() as connection:
            registrar = Registrar(connection, library.files, 24, Urgency.IMPORT)
            registrar.register(list(map(arrival, numbers)))
    library.index.rebuild()


def measure(library: Library, choices: list[list[int]], searches: int) -> tuple[int, list[float]]:
    """The number of matches, and each field's median milliseconds."""
    choose, times = random.Random(0), {field: [] for field in FIELDS}
    for _ in range(2 * searches):
        numbers, totals = choose.choice(choices), set()
        for field in FIELDS:
            started = time.perf_counter()
            found = Searcher(library, OWNER).search(" ".join(word(field, n) for n in numbers))
            times[field].append(time.perf_counter() - started)
            totals.add(found.total)
        assert len(totals) == 1 and found.hits and not found.free_text
    return found.total, [1000 * statistics.median(times[field][searches:]) for field in FIELDS]


@click.command(help=__doc__)
@click.option("--url", help="An Elasticsearch or OpenSearch server.")
@click.option("--photos", type=click.IntRange(COMMON * A_RARE_WORD, 400_000), default=100_000)
@click.option("--searches", default=100, help="How many to time for each figure.")
def main(url: str | None, photos: int, searches: int) -> None:
    rare = range(photos // A_RARE_WORD)
    cases = {
        "A common word": [[number] for number in range(COMMON)],
        "A rare word": [[COMMON + number] for number in rare],
        "Two words": [[number % COMMON, COMMON + number] for number in rare],
    }
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings.from_environment(library=Path(folder), search_url=url)
        with Library(settings) as library:
            try:
                fill(library, photos)
                print(f"| {photos:,} photos | Matches | By tag | By title | By folder | Ratio |")
                print("|---|--:|--:|--:|--:|--:|")
                for name, choices in cases.items():
                    total, times = measure(library, choices, searches)
                    medians = " | ".join(f"{each:.1f} ms" for each in times)
                    print(f"| {name} | {total:,} | {medians} | {max(times[1:]) / times[0]:.2f} |")
            finally:
                library.engine.drop()


if __name__ == "__main__":
    main()
