"""The library: reading, catalog, pipeline and search. Private: use the `tagrank` package."""
