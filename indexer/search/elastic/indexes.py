"""The indexes of one library on the server, and the aliases that give them their roles.

NAME                   the index in use, for other people's queries
NAME.v3                the same, unless it is of another format
NAME.v3.next           the index that is being rebuilt, which receives every write too
NAME.v3.HEX.filling    the same, for the rebuilds that are filling this very index
NAME.library.ID        every index of the library with this id, which tells whose NAME is
"""

import re
import secrets
from collections.abc import Collection, Iterable
from contextlib import suppress
from importlib.resources import files

from indexer.errors import Refused
from indexer.search.elastic import Json
from indexer.search.elastic.documents import FORMAT
from indexer.search.elastic.server import DISK_TOO_FULL, WRITE_SECONDS, Server, unavailable
from indexer.search.elastic.sorting import ORDER_SCRIPT
from indexer.search.interface import IndexMissing, SearchUnavailable

_SCRIPTS = {ORDER_SCRIPT: "order.painless", "tagrank-relevance": "relevance.painless"}
_PLACING_SECONDS = 30


def filling(index: str) -> str:
    return f"{index}.filling"


def _behind(indexes: dict[str, list[str]], alias: str) -> str | None:
    return next((index for index, aliases in indexes.items() if alias in aliases), None)


class Indexes:
    def __init__(self, server: Server, name: str, library: str | None = None) -> None:
        # With a dot, a comma or a star, one library could reach another's indexes.
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,199}", name):
            raise Refused(
                f"{name!r} cannot name a search index. Use small letters, digits, - and _."
            )
        self.server = server
        self.name = name
        self.live = f"{name}.v{FORMAT}"
        self.released = f"{name}.v1"
        self.next = f"{self.live}.next"
        self._marks = [f"{name}.library.{library}"] if library else []

    def behind(self, alias: str) -> str | None:
        return _behind(self._ours(needed=[self.live, self.next]), alias)

    def check(self) -> None:
        """Raises unless the names are this library's to use, and a node holds its index."""
        ours = self._ours(needed=[self.name, self.live, self.next])
        if index := _behind(ours, self.live) or _behind(ours, self.next):
            self._require_placed(index)

    def ready(self) -> bool:
        return bool(self.behind(self.live)) and self.has_script()

    def has_script(self) -> bool:
        return self.server.call("GET", f"/_scripts/{ORDER_SCRIPT}")["found"]

    def start_next(self) -> str:
        """The index to fill: a new one, or the one that another rebuild began."""
        # The mapping's library takes several times as long to import as all that a search needs.
        from indexer.search.elastic.mapping import MAPPING

        self._ours(needed=[self.name])
        self.store_scripts()
        index = self.behind(self.next) or self._create(MAPPING)
        self._require_placed(index)
        return index

    def store_scripts(self) -> None:
        for script, file in _SCRIPTS.items():
            source = files(__package__).joinpath(file).read_text("utf-8")
            body = {"script": {"lang": "painless", "source": source}}
            self.server.call("PUT", f"/_scripts/{script}", body, WRITE_SECONDS)

    def _create(self, mapping: Json) -> str:
        index = f"{self.live}.{secrets.token_hex(4)}"
        # An alias can have one write index, so of two rebuilds that start at once, one fails here.
        aliases = {self.next: {"is_write_index": True}, filling(index): {}}
        body = {"mappings": mapping, "aliases": aliases | {mark: {} for mark in self._marks}}
        try:
            self.server.call("PUT", f"/{index}?timeout={_PLACING_SECONDS}s", body, WRITE_SECONDS)
        except SearchUnavailable:
            if begun := self.behind(self.next):
                return begun
            raise
        return index

    def swap_in(self, index: str) -> None:
        """Put the index in use in one step, then delete the older ones."""
        self.server.call("POST", f"/{filling(index)}/_refresh", seconds=10 * WRITE_SECONDS)
        ours = self._ours(needed=[self.name, self.live])
        old = {other: aliases for other, aliases in ours.items() if self.next not in aliases}
        if index in old:
            return
        actions = [
            {"remove": {"index": index, "aliases": [self.next, filling(index)]}},
            *({"remove": {"index": other, "aliases": old[other]}} for other in old if old[other]),
            {"add": {"index": index, "aliases": [self.name, self.live, *self._marks]}},
        ]
        self.server.call("POST", "/_aliases", {"actions": actions}, WRITE_SECONDS)
        # Not in the same step: a node closes shards before it shows where the alias went.
        self._delete(old)

    def delete_all(self) -> None:
        """Another library's too, so that a restored library takes the name over."""
        self._delete(filter(self._is_tagranks, self._under_the_name()))

    def _delete(self, indexes: Iterable[str]) -> None:
        for index in indexes:
            with suppress(IndexMissing):
                self.server.call("DELETE", f"/{index}", seconds=WRITE_SECONDS)

    def _require_placed(self, index: str) -> None:
        """A server makes an index even if no node may hold it, and then only times out."""
        shard = {"index": index, "shard": 0, "primary": True}
        try:
            about = self.server.call("POST", "/_cluster/allocation/explain", shard)
        except SearchUnavailable:
            return  # It only explains a failure, and a swap may have deleted the index.
        if about.get("can_allocate") == "no":
            nodes = about.get("node_allocation_decisions", ())
            rules = sorted({each["decider"] for node in nodes for each in node.get("deciders", ())})
            other = f"no node of the server may hold the index ({', '.join(rules)})"
            raise unavailable(DISK_TOO_FULL if "disk_threshold" in rules else other)

    def _ours(self, needed: Collection[str]) -> dict[str, list[str]]:
        """This library's indexes of any format, with their aliases.

        Raises if somebody else has one of the `needed` names. Joining their alias would break
        their writes, and another library's index would be replaced.
        """
        found = self._under_the_name()
        ours = {
            index: aliases
            for index, aliases in found.items()
            if self._is_tagranks(index) and not self._is_marked_by_another(aliases)
        }
        taken = {name for index in found.keys() - ours.keys() for name in (index, *found[index])}
        if clashes := sorted(taken.intersection(needed)):
            raise unavailable(
                f"the name {clashes[0]} belongs to somebody else's index or alias. "
                "Set TAGRANK_SEARCH_INDEX to a name of this library's own"
                + "".join(f", and delete the index {index}" for index in ours)
            )
        return ours

    def _under_the_name(self) -> dict[str, list[str]]:
        path = f"/{self.name},{self.name}.v*/_alias?ignore_unavailable=true"
        found = self.server.call("GET", path)
        return {index: list(about.get("aliases", ())) for index, about in found.items()}

    def _is_tagranks(self, index: str) -> bool:
        return bool(re.fullmatch(rf"{self.name}\.v\d+\.[0-9a-f]{{8}}", index))

    def _is_marked_by_another(self, aliases: list[str]) -> bool:
        """The first release set no marks, so an index without one counts as ours."""
        marks = {alias for alias in aliases if alias.startswith(f"{self.name}.library.")}
        return not marks.issubset(self._marks)
