"""A copy of the photos' features under pgvector's HNSW index, where PostgreSQL offers that.

It can be made again from the features, so it belongs to no stored format. The table's comment says
whose features it holds, and how far the older ones have been copied.
"""

import json
import logging
from collections.abc import Mapping
from heapq import nlargest
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, Double, cast, column, func, select, table, text
from sqlalchemy.exc import ProgrammingError
from sqlalchemy.types import UserDefinedType

from indexer.catalog import facts, jobs
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.sql import as_dict
from indexer.catalog.tables import photos
from tagger.arrays import Floats

# The longest vectors that pgvector indexes, and the first version that can go on past a filter.
_MAX_SIZE, _LEAST_VERSION = 4000, [0, 8]
# How many candidates a search keeps in view, and how many it may visit to satisfy a filter.
_BREADTH, _MOST_VISITED = 1000, 100_000

_embeddings = table("embeddings", column("photo_id"), column("embedding"))
_INSERT = """
    INSERT INTO embeddings
    SELECT id, CAST(spelled AS halfvec)
    FROM unnest(CAST(:ids AS bigint[]), CAST(:vectors AS text[])) AS given (id, spelled)
    JOIN photos USING (id) FOR KEY SHARE OF photos
    ON CONFLICT (photo_id) DO
"""
# A plan made without the limit's value, as after ten runs of a query, passes over the index.
_SEARCH_WIDELY = text(f"""
    SELECT set_config('plan_cache_mode', 'force_custom_plan', true),
        set_config('hnsw.iterative_scan', 'relaxed_order', true),
        set_config('hnsw.ef_search', '{_BREADTH}', true),
        set_config('hnsw.max_scan_tuples', '{_MOST_VISITED}', true),
        set_config('hnsw.scan_mem_multiplier', '16', true)
""")

log = logging.getLogger(__name__)


class _HalfVector(UserDefinedType[str]):
    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "halfvec"


class State(NamedTuple):
    encoder: str
    copied: int | None  # the id up to which older features are in it, or None once all are


def state(connection: Connection) -> State | None:
    if connection.dialect.name != "postgresql":
        return None
    comment = connection.scalar(
        text("SELECT obj_description(to_regclass('embeddings'), 'pg_class')")
    )
    return State(*json.loads(comment)) if comment else None


def is_full(connection: Connection, encoder: str) -> bool:
    return state(connection) == (encoder, None)


def is_due(connection: Connection) -> bool:
    encoder = facts.get(connection, "encoder")
    if connection.dialect.name != "postgresql" or not facts.get(connection, "photos"):
        return False
    version = connection.scalar(
        text("""
            SELECT coalesce(installed_version, default_version) FROM pg_available_extensions
            WHERE name = 'vector'
        """)
    )
    offered = version is not None and [*map(int, version.split(".")[:2])] >= _LEAST_VERSION
    return offered and not is_full(connection, encoder["name"])


def owe_if_due(connection: Connection) -> None:
    if is_due(connection):
        jobs.owe(connection, Stage.VECTORS, [Owed()], Urgency.UPKEEP)


def create(connection: Connection, encoder: str, size: int) -> bool:
    """An empty one, or False if that cannot be. No other writer may be under way."""
    drop(connection)
    if size > _MAX_SIZE:
        return False
    try:
        with connection.begin_nested():
            connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")
    except ProgrammingError:
        log.warning(
            "Phrases are searched in memory, since Tagrank may not turn pgvector on. "
            "As a superuser, run `CREATE EXTENSION vector` in its database, and restart Tagrank."
        )
        return False
    connection.exec_driver_sql(f"""
        CREATE TABLE embeddings (
            photo_id bigint PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
            embedding halfvec({size}) NOT NULL
        );
        CREATE INDEX embeddings_by_nearness ON embeddings USING hnsw (embedding halfvec_ip_ops)
    """)
    note(connection, State(encoder, 0))
    return True


def drop(connection: Connection) -> None:
    if state(connection):
        connection.exec_driver_sql("DROP TABLE embeddings")


def note(connection: Connection, reached: State) -> None:
    spelled = func.format("COMMENT ON TABLE embeddings IS %L", func.text(json.dumps(reached)))
    connection.exec_driver_sql(connection.execute(select(spelled)).scalar_one().replace("%", "%%"))


def insert(connection: Connection, vectors: Mapping[int, Floats], *, replace: bool) -> None:
    conflict = "UPDATE SET embedding = excluded.embedding" if replace else "NOTHING"
    values = {"ids": list(vectors), "vectors": list(map(_spell, vectors.values()))}
    connection.execute(text(f"{_INSERT} {conflict}"), values)


def nearest(
    connection: Connection, allowed: ColumnElement[bool], targets: Floats, most: int, *, exact: bool
) -> dict[int, float]:
    """{id: cosine} of the `allowed` photos nearest to any of `targets` (k, d)."""

    def search(distance: ColumnElement[Any], limit: int) -> dict[int, float]:
        query = select(photos.c.id, -distance).join(
            _embeddings, _embeddings.c.photo_id == photos.c.id
        )
        return as_dict(connection.execute(query.where(allowed).order_by(distance).limit(limit)))

    distances = [
        _embeddings.c.embedding.op("<#>", return_type=Double)(cast(_spell(each), _HalfVector()))
        for each in targets
    ]
    if not exact:
        connection.execute(_SEARCH_WIDELY)
        share = min(2 * most // len(targets) + 1, most)
        found = [search(distance, share) for distance in distances]
        # A filter that passes too little of the graph leaves the index short of results.
        if all(len(each) == share for each in found):
            # Of a photo's several cosines, the highest comes last.
            best = dict(sorted(chain(*(each.items() for each in found)), key=itemgetter(1)))
            return dict(nlargest(most, best.items(), key=itemgetter(1)))
    # No index serves this order.
    return search(func.least(*distances), most)


def _spell(vector: Floats) -> str:
    return json.dumps(np.asarray(vector, float).round(6).tolist())
