"""The indexes of one library on the server, and the aliases that give them their roles.

NAME                   the index in use, for other people's queries
NAME.v1                the same, unless it is of another format
NAME.v1.next           the index that is being rebuilt, which receives every write too
NAME.v1.HEX.filling    the same, for the rebuilds that are filling this very index
"""

import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from importlib.resources import files

from indexer.errors import Refused
from indexer.search.elastic.documents import FORMAT
from indexer.search.elastic.server import WRITE_SECONDS, Server
from indexer.search.elastic.sorting import ORDER_SCRIPT
from indexer.search.interface import IndexMissing, SearchUnavailable

_SCRIPTS = {ORDER_SCRIPT: "order.painless", "tagrank-relevance": "relevance.painless"}


def filling(index: str) -> str:
    return f"{index}.filling"


class Indexes:
    def __init__(self, server: Server, name: str) -> None:
        # With a dot, a comma or a star, one library could reach another's indexes.
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,199}", name):
            raise Refused(
                f"{name!r} cannot name a search index. Use small letters, digits, - and _."
            )
        self.server = server
        self.name = name
        self.live = f"{name}.v{FORMAT}"
        self.next = f"{self.live}.next"

    def behind(self, alias: str) -> str | None:
        return next((index for index, aliases in self._all().items() if alias in aliases), None)

    def ready(self) -> bool:
        if not self.behind(self.live):
            return False
        return self.server.call("GET", f"/_scripts/{ORDER_SCRIPT}")["found"]

    def start_next(self) -> str:
        """The index to fill: a new one, or the one that another rebuild began."""
        # The mapping's library takes several times as long to import as all that a search needs.
        from indexer.search.elastic.mapping import MAPPING

        for script, file in _SCRIPTS.items():
            source = files(__package__).joinpath(file).read_text("utf-8")
            body = {"script": {"lang": "painless", "source": source}}
            self.server.call("PUT", f"/_scripts/{script}", body, WRITE_SECONDS)
        if begun := self.behind(self.next):
            return begun
        index = f"{self.live}.{secrets.token_hex(4)}"
        # An alias can have one write index, so of two rebuilds that start at once, one fails here.
        aliases = {self.next: {"is_write_index": True}, filling(index): {}}
        try:
            self.server.call(
                "PUT", f"/{index}", {"mappings": MAPPING, "aliases": aliases}, WRITE_SECONDS
            )
        except SearchUnavailable:
            if begun := self.behind(self.next):
                return begun
            raise
        return index

    def swap_in(self, index: str) -> None:
        """Put the index in use in one step, then delete the older ones."""
        self.server.call("POST", f"/{filling(index)}/_refresh", seconds=10 * WRITE_SECONDS)
        old = {other: aliases for other, aliases in self._all().items() if self.next not in aliases}
        if index in old:
            return
        actions = [
            {"remove": {"index": index, "aliases": [self.next, filling(index)]}},
            *({"remove": {"index": other, "aliases": old[other]}} for other in old if old[other]),
            {"add": {"index": index, "aliases": [self.name, self.live]}},
        ]
        self.server.call("POST", "/_aliases", {"actions": actions}, WRITE_SECONDS)
        # Not in the same step: a node closes shards before it shows where the alias went.
        self._delete(old)

    def delete_all(self) -> None:
        self._delete(self._all())

    def _delete(self, indexes: Iterable[str]) -> None:
        for index in indexes:
            with suppress(IndexMissing):
                self.server.call("DELETE", f"/{index}", seconds=WRITE_SECONDS)

    def _all(self) -> dict[str, list[str]]:
        """This library's indexes of any format, with their aliases."""
        found = self.server.call("GET", f"/{self.name}.v*/_alias?ignore_unavailable=true")
        ours = re.compile(rf"{self.name}\.v\d+\.[0-9a-f]{{8}}").fullmatch
        return {index: list(about["aliases"]) for index, about in found.items() if ours(index)}
