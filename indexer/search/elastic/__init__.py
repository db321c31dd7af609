"""The search engine on a server: Elasticsearch 8 or 9, or OpenSearch."""

from typing import Any

# Not in `server`, which needs the extra `site`. Documents and clauses are made without it too.
Json = dict[str, Any]
