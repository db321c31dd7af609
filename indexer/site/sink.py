"""Writes one object into the site's own documents, and touches nothing else.

A document's sequence number is read before the catalog is, and the write is made on condition that
it still stands. So a write that comes late fails, whatever overtook it, a deletion included.
"""

import json
import re
import time
from collections.abc import Sequence
from urllib.parse import quote

from indexer.catalog.changes import Change
from indexer.errors import Refused, Unavailable
from indexer.library import Library
from indexer.search.elastic import Json
from indexer.search.elastic.mapping import RANKED_FIELDS
from indexer.search.elastic.server import Server, failure
from indexer.search.interface import IndexMissing, SearchUnavailable
from indexer.site import documents
from indexer.site.delivering import Sent
from indexer.site.documents import OBJECT

_KEYWORD = {"type": "keyword"}
_FIELDS = RANKED_FIELDS | {"tags": _KEYWORD, "private": _KEYWORD, "owner": _KEYWORD}
MAPPING = {"properties": {OBJECT: {"properties": _FIELDS}}}
# A partial update would merge the objects, and so keep old tags.
_REPLACING = (
    f"if (params.fields == null) {{ ctx._source.remove('{OBJECT}') }} "
    f"else {{ ctx._source.{OBJECT} = params.fields }}"
)
_OVERTAKEN, _GONE = 409, 404
_SECONDS = 15
_LOOK_SECONDS = 2.0


class Sink:
    name = "sink"
    at_once = 250

    def __init__(self, library: Library) -> None:
        settings = library.settings
        self._library, self._index = library, settings.sink_index or ""
        if not settings.search_url:
            raise Refused("TAGRANK_SINK_INDEX needs TAGRANK_SEARCH_URL, the server that has it.")
        if not re.fullmatch(r'[^\\/*?"<>|,#:\s_+-][^\\/*?"<>|,#:\s]*', self._index):
            raise Refused("TAGRANK_SINK_INDEX must name one index, or an alias of one.")
        if self._index == library.index_name:
            raise Refused("TAGRANK_SINK_INDEX is the site's own index, not TAGRANK_SEARCH_INDEX.")
        self._server = Server(
            settings.search_url, settings.search_api_key, settings.search_ca_certs
        )
        self._mapped: str | None = None
        self._look_at = 0.0

    def place(self) -> str:
        """The index's own id, which a new index behind the same name does not have."""
        if self._mapped is None or time.monotonic() > self._look_at:
            self._map()
        return self._mapped or ""

    def ping(self) -> None:
        self._find()

    def wants(self, change: Change) -> bool:
        """Inferred tags are waited for, but not as long as a source is failing."""
        return change.state != "waiting" or change.cause is not None

    def send(self, ids: Sequence[str]) -> Sent:
        # Without our mapping, every tag would become a field of the site's index.
        self._map()
        found = self._call("POST", "_mget?_source=false", {"ids": list(ids)})["docs"]
        there = {each["_id"]: each for each in found if each.get("found")}
        errors = [(each["_id"], 500, each["error"]) for each in found if "error" in each]
        reports = documents.report(self._library, ids, with_tags=False)
        wanted = {each.change.id: each.fields for each in reports if self.wants(each.change)}
        # The document of a deleted item need never come.
        absent = {id for id, fields in wanted.items() if fields and id not in there}
        overtaken = set()
        for answer in self._write({id: wanted[id] for id in wanted if id in there}, there):
            if answer["status"] in (_OVERTAKEN, _GONE):
                overtaken.add(answer["_id"])
            elif "error" in answer:
                errors.append((answer["_id"], answer["status"], answer["error"]))
        postponed = absent | {id for id, *_ in errors}
        error = self._explain(failure(*errors[0][1:])) if errors else None
        return Sent(set(ids) - postponed - overtaken, postponed, error)

    def _write(self, objects: dict[str, Json | None], there: dict[str, Json]) -> list[Json]:
        lines = []
        for id, fields in objects.items():
            seen = {
                "if_seq_no": there[id]["_seq_no"],
                "if_primary_term": there[id]["_primary_term"],
            }
            lines.append({"update": {"_id": id, **seen}})
            lines.append({"script": {"source": _REPLACING, "params": {"fields": fields}}})
        if not lines:
            return []
        body = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        return [each["update"] for each in self._call("POST", "_bulk?timeout=10s", body)["items"]]

    def _map(self) -> None:
        if (uuid := self._find()) != self._mapped:
            self._mapped = None
            self._call("PUT", "_mapping", MAPPING)
        self._mapped, self._look_at = uuid, time.monotonic() + _LOOK_SECONDS

    def _find(self) -> str:
        indexes = self._call("GET", "_settings/index.uuid")
        if len(indexes) != 1:
            raise Unavailable(f"The site's index {self._index} is an alias of several.")
        return next(iter(indexes.values()))["settings"]["index"]["uuid"]

    def _call(self, method: str, path: str, body: Json | bytes | None = None) -> Json:
        try:
            return self._server.call(method, f"/{quote(self._index)}/{path}", body, _SECONDS)
        except SearchUnavailable as error:
            raise Unavailable(self._explain(error)) from error

    def _explain(self, error: SearchUnavailable) -> str:
        if isinstance(error, IndexMissing):
            return f"The site's index {self._index} does not exist."
        cause = str(error).removeprefix("Search is unavailable: ")
        return f"The site's index {self._index} cannot be written: {cause}"
