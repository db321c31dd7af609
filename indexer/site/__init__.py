"""Serves a site that keeps its own users, ids, files and index. See docs/integration.md."""
