"""Whose photos those of an import become."""

import logging
from collections.abc import Collection

from indexer.catalog import owners
from indexer.catalog.database import Catalog
from indexer.names import name_key

log = logging.getLogger(__name__)


class Spellings:
    """Each name as the library spells it. A new one keeps the spelling that came first."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._known: dict[str, str] = {}

    def of(self, name: str) -> str:
        if (key := name_key(name)) not in self._known:
            with self._catalog.reading() as connection:
                self._known.setdefault(key, owners.spelling(connection, name))
        return self._known[key]


def warn_if_unseen(catalog: Catalog, names: Collection[str]) -> None:
    """A mistyped owner would otherwise hide photos from everyone, without a word."""
    with catalog.reading() as connection:
        unseen = sorted(owners.lacking_account(connection, names))
    if unseen:
        others = f" and {len(unseen) - 1:,} more" if len(unseen) > 1 else ""
        log.warning(
            "There is no account for %s%s, so no user sees their private photos. "
            "`tagrank user add` or `tagrank user adopt` changes that.",
            unseen[0],
            others,
        )
