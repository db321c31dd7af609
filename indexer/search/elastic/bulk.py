"""Sends changes in bulk. The answer is 200 even when every item fails, so each is read."""

import json
from collections.abc import Sequence
from time import sleep

from indexer.search.elastic.documents import source
from indexer.search.elastic.server import WRITE_SECONDS, Server, failure
from indexer.search.interface import Change, IndexMissing, SearchUnavailable

# About 4 MB with lists of 128 tags, and far below the servers' 100 MB with the longest.
CHUNK = 500
_PAUSES = (0, 0.1, 0.5, 2)
_NOT_NEWER = 409
# The server is busy, or the index is being swapped or moved.
_PASSING = (429, 500, 503)
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def lines(changes: Sequence[Change]) -> list[bytes]:
    """The action and the document for each change."""
    actions = ({"_id": c.id, "version": c.version, "version_type": "external"} for c in changes)
    return [
        f"{_encode({'index': action})}\n{_encode(source(change))}\n".encode()
        for action, change in zip(actions, changes, strict=True)
    ]


def send(server: Server, alias: str, items: list[bytes], *, refresh: bool) -> None:
    """Write all that the server will take, then raise for the first item that it will not."""
    # Without require_alias, a write to a lost index would create one with guessed fields.
    path = f"/{alias}/_bulk?require_alias=true&refresh={_encode(refresh)}&timeout=10s"
    path += "&filter_path=items.*._id,items.*.status,items.*.error,error"
    refused = []
    for pause in _PAUSES:
        sleep(pause)
        answers = server.call("POST", path, b"".join(items), WRITE_SECONDS)["items"]
        failed = [
            (item, answer["index"])
            for item, answer in zip(items, answers, strict=True)
            if "error" in answer["index"] and answer["index"]["status"] != _NOT_NEWER
        ]
        refused += [answer for _, answer in failed if answer["status"] not in _PASSING]
        items = [item for item, answer in failed if answer["status"] in _PASSING]
        if not items:
            break
    for answer in refused or [answer for _, answer in failed]:
        error = failure(answer["status"], answer["error"])
        if isinstance(error, IndexMissing):
            raise error
        raise SearchUnavailable(f"{error} Photo {answer['_id']} is not indexed.")
