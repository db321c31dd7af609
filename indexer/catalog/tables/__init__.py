"""The catalog's tables, by topic. A change needs a migration; a test compares the two."""

# ruff: noqa: F403
from indexer.catalog.tables.columns import *
from indexer.catalog.tables.learning import *
from indexer.catalog.tables.library import *
from indexer.catalog.tables.people import *
from indexer.catalog.tables.site import *
from indexer.catalog.tables.tagging import *
from indexer.catalog.tables.work import *
