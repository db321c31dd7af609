"""Pages, JSON API and accounts. Private: the public API is the `tagrank` package."""
