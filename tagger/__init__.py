"""Pixels and tags in, ranked tags out. Private: the public API is the `tagrank` package."""
