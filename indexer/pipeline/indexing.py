"""The index stage: tells the search engine what the catalog says."""

from indexer.catalog import jobs
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Claim
from indexer.search.interface import IndexMissing
from indexer.search_index import SearchIndex


def run(claim: Claim, catalog: Catalog, index: SearchIndex) -> None:
    try:
        index.require()
        index.update(claim.ids)
    except IndexMissing:
        index.rebuild()
    with catalog.bookkeeping() as connection:
        jobs.finish(connection, claim)


def run_rebuild(claim: Claim, catalog: Catalog, index: SearchIndex) -> None:
    if not index.is_ready():
        index.rebuild()
    with catalog.bookkeeping() as connection:
        jobs.finish(connection, claim, even_if_stale=True)
