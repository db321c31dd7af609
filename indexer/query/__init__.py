"""The query language: text in, a tree that the search engines answer out."""

from indexer.query.meanings import Lookups
from indexer.query.resolving import Resolved, resolve
from indexer.query.syntax import QueryError, quote

__all__ = ["Lookups", "QueryError", "Resolved", "quote", "resolve"]
