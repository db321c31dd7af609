"""Photo search that learns from your own tags.

The names below are the public API, and keep working in later releases. Everything else is
private, including the packages `tagger`, `indexer` and `webui`.
"""

from indexer.errors import TagrankError
from tagrank._library import Added, Hit, Library, Tag

__all__ = ["Added", "Hit", "Library", "Tag", "TagrankError"]
