"""JSON over HTTP, through the transport alone, since the official client refuses OpenSearch."""

import json
import os
import re
import ssl
from contextlib import suppress
from pathlib import Path
from typing import Any

from elastic_transport import (
    ConnectionTimeout,
    HttpHeaders,
    NodeConfig,
    TlsError,
    TransportError,
    Urllib3HttpNode,
)
from elastic_transport.client_utils import url_to_node_config

from indexer import admission
from indexer.search.elastic import Json
from indexer.search.interface import IndexMissing, SearchUnavailable

READ_SECONDS = 10
WRITE_SECONDS = 60

_STATUSES = {
    401: "the server does not accept the API key or password",
    403: "the server does not allow this request",
    413: "the request is too large for the server",
    429: "the server is overloaded, or its disk is full",
    502: "the server does not answer",
    503: "the server is not ready",
    504: "the server does not answer",
}
# The second is a stored script that has gone.
_MISSING = {"index_not_found_exception", "resource_not_found_exception"}
DISK_TOO_FULL = "the server's disk is too full for a new index. Free space, or raise its watermarks"


def unavailable(cause: str) -> SearchUnavailable:
    return SearchUnavailable(f"Search is unavailable: {cause}.")


def failure(status: int, error: Any) -> SearchUnavailable:
    """Names only the kind of error, since the server's own words may quote names and keys."""
    kinds = []
    while isinstance(error, dict):
        kinds += [each.get("type") for each in (error, *error.get("root_cause", ()))]
        error = error.get("caused_by")
    if _MISSING.intersection(kinds):
        return IndexMissing()
    if "index_create_block_exception" in kinds:
        return unavailable(DISK_TOO_FULL)
    answer = f"the server answered {status}" + (f" ({kinds[-1]})" if kinds else "")
    return unavailable(_STATUSES.get(status, answer))


class Server:
    def __init__(self, url: str, api_key: str | None, ca_certs: Path | None) -> None:
        self._url, self._api_key, self._ca_certs = url, api_key, ca_certs
        self._nodes: dict[int, Urllib3HttpNode] = {}

    def call(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        seconds: float = READ_SECONDS,
    ) -> Any:
        """The server's answer. A body of bytes is JSON lines."""
        if admission.arrival() is not None:
            seconds = min(seconds, READ_SECONDS)  # Somebody is waiting for an answer.
        kind = "x-ndjson" if isinstance(body, bytes) else "json"
        headers = HttpHeaders({"accept": "application/json", "content-type": f"application/{kind}"})
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        try:
            meta, data = self._node().perform_request(method, path, data, headers, seconds)
        except TlsError as error:
            raise unavailable("no trusted TLS connection to the server can be made") from error
        except ConnectionTimeout as error:
            raise unavailable("the server takes too long to answer") from error
        except TransportError as error:
            raise unavailable("the server does not answer") from error
        try:
            answer = json.loads(data)
        except ValueError:
            raise failure(meta.status, {"type": "not JSON"}) from None
        # A look-up that finds nothing has the status 404, and is no failure.
        if meta.status >= 300 and "found" not in answer:
            raise failure(meta.status, answer.get("error"))
        return answer

    def _node(self) -> Urllib3HttpNode:
        # A forked worker must not share its parent's connections.
        if os.getpid() not in self._nodes:
            self._nodes[os.getpid()] = self._connect()
        return self._nodes[os.getpid()]

    def _connect(self) -> Urllib3HttpNode:
        node = _read_address(self._url)
        if self._api_key:
            if not re.fullmatch(r"[\w+/=-]+", key := self._api_key.strip(), re.ASCII):
                raise unavailable("TAGRANK_SEARCH_API_KEY is not in its encoded form")
            node = node.replace(headers={"authorization": f"ApiKey {key}"})
        if self._ca_certs and node.scheme == "https":
            if not self._ca_certs.is_file():
                raise unavailable("the file TAGRANK_SEARCH_CA_CERTS does not exist")
            node = node.replace(ca_certs=str(self._ca_certs))
        connection = Urllib3HttpNode(node)
        if node.ca_certs and connection.pool:
            # Python 3.13 refuses the authorities that Elasticsearch generated before 2025,
            # which do not state their key's usage.
            connection.pool.conn_kw["ssl_context"].verify_flags &= ~ssl.VERIFY_X509_STRICT
        return connection


def _read_address(url: str) -> NodeConfig:
    # The library's message quotes the address, with any password in it.
    with suppress(ValueError):
        node = url_to_node_config(url.strip(), use_default_ports_for_scheme=True)
        # It would send a password in the clear for a mistyped "https".
        if node.scheme in ("http", "https"):
            return node.replace(path_prefix=node.path_prefix.rstrip("/"))
    raise unavailable("TAGRANK_SEARCH_URL is not of the form https://host:9200")
