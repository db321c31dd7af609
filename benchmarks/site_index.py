"""How long the top 50 take with a clause on a site's index, beside the same search on ours.

python -m benchmarks.site_index --url http://127.0.0.1:9200 [--photos 200000]

Both indexes hold the same photos. Both searches filter by permission, and count all matches.
"""

import json
import random
import uuid
from contextlib import ExitStack
from pathlib import Path

import click
import numpy as np
from tqdm import trange

from benchmarks.search import COMMON, RARE, timed
from benchmarks.search_library import BLOCK, OWNERS, block
from indexer.query.tree import And, Tag, join
from indexer.search import open_engine
from indexer.search.elastic.documents import ranked_fields
from indexer.search.interface import SearchRequest
from indexer.site.clauses import tag_clause
from indexer.site.documents import OBJECT
from indexer.site.sink import MAPPING

# The tags to choose from, how many of them, and whether possible matches count.
CASES = {
    "One common tag": (COMMON, 1, False),
    "One rare tag": (RARE, 1, False),
    "Two common tags": (COMMON, 2, False),
    "A common tag, possible matches too": (COMMON, 1, True),
}


@click.command(help=__doc__)
@click.option("--url", required=True, help="An Elasticsearch or OpenSearch server.")
@click.option("--photos", default=200_000, type=click.IntRange(min=BLOCK))
@click.option("--searches", default=200, help="How many to time for each row.")
def main(url, photos, searches):
    ours, theirs = (f"{kind}-benchmark-{uuid.uuid4().hex}" for kind in ("tagrank", "site"))
    engine = open_engine(url, Path(), index=ours)
    server = engine.server
    own = {"owner": {"type": "keyword"}, "shared": {"type": "boolean"}}
    with ExitStack() as cleanup:
        cleanup.callback(engine.drop)
        server.call("PUT", f"/{theirs}", {"mappings": {"properties": own | MAPPING["properties"]}})
        cleanup.callback(server.call, "DELETE", f"/{theirs}")
        engine.rebuild(lambda: fill(server, theirs, photos // BLOCK))
        server.call("POST", f"/{theirs}/_refresh", seconds=600)
        # Otherwise a repeated search would be answered from memory.
        server.call("PUT", f"/{ours}*,{theirs}/_settings", {"requests.cache.enable": False})
        # The server compiles its code only after some hundreds of searches.
        compare(engine, theirs, 2 * searches, *CASES["One rare tag"])

        print(
            f"| {photos:,} photos | Matches | Ours, median | The site's, median | Ratio | At p95 |"
        )
        print("|---|--:|--:|--:|--:|--:|")
        for name, case in CASES.items():
            rows = compare(engine, theirs, searches, *case)
            (ours_50, site_50), (ours_95, site_95) = 1000 * np.percentile(rows[:, :2], [50, 95], 0)
            times = f"{ours_50:.1f} ms | {site_50:.1f} ms"
            ratios = f"{site_50 / ours_50:.2f} | {site_95 / ours_95:.2f}"
            print(f"| {name} | {rows[:, 2].mean():,.0f} | {times} | {ratios} |", flush=True)


def fill(server, index, blocks):
    """Gives each photo to our index once the site's has it."""
    for number in trange(blocks, desc="Filling", disable=None):
        lines = []
        for photo in (photos := block(number)):
            tags = [tag.key for tag in photo.ranking.tags if tag.confident]
            fields = ranked_fields(photo.ranking) | {"tags": tags}
            document = {"owner": photo.owner, "shared": photo.shared, OBJECT: fields}
            lines += [json.dumps({"index": {"_id": photo.id}}), json.dumps(document)]
        body = "\n".join([*lines, ""]).encode()
        assert not server.call("POST", f"/{index}/_bulk", body, 600)["errors"]
        yield from photos


def compare(engine, index, searches, among, how_many, possible):
    """Each search's (our seconds, the site's seconds, matches), after some to warm up."""
    choose, rows = random.Random(0), []
    for _ in range(searches + searches // 2):
        tags, viewer = choose.sample(among, how_many), choose.choice(OWNERS)
        request = SearchRequest(join(And, map(Tag, tags)), viewer, possible)
        visible = {"bool": {"should": [{"term": {"shared": True}}, {"term": {"owner": viewer}}]}}
        clauses = [tag_clause(tag, possible, "0" * 24) for tag in tags]
        query = {"bool": {"must": clauses, "filter": visible}}
        body = {"query": query, "size": request.limit, "track_total_hits": True, "_source": False}
        our_seconds, page = timed(engine.search, request)
        seconds, answer = timed(engine.server.call, "POST", f"/{index}/_search", body)
        assert answer["hits"]["total"]["value"] == page.total
        rows.append((our_seconds, seconds, page.total))
    return np.array(rows[-searches:])


if __name__ == "__main__":
    main()
