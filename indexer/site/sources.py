"""The addresses from which a site's originals may be read."""

import re
import unicodedata
from typing import NamedTuple
from urllib.parse import unquote

from indexer.errors import Refused

MAX_ADDRESS = 4096

_ADDRESS = re.compile(
    r"(s3|https?)://([\w.-]+|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?(/.*)?", re.A | re.I
)
_DEFAULT_PORTS = {"s3": 0, "http": 80, "https": 443}
# Servers differ in what ends a segment, and some drop what follows a semicolon or a null.
_CLIMBING = re.compile(r"[/\\]\s*\.[.\s]*(?:[/\\;?#\0]|\Z)")
_MOST_ENCODINGS = 4


class _Place(NamedTuple):
    server: tuple[str, str, int]
    path: str


class Sources:
    def __init__(self, prefixes: str | None) -> None:
        self._prefixes = []
        for prefix in filter(None, map(str.strip, (prefixes or "").split(","))):
            if not (place := _read(prefix)):
                raise Refused("TAGRANK_SOURCES lists s3:// or http(s):// prefixes, between commas.")
            self._prefixes.append(place._replace(path=place.path.removesuffix("/") + "/"))

    def allow(self, address: str) -> bool:
        """A prefix stands for a folder, so `/photos` does not cover `/photos-private`."""
        place = _read(address)
        return place is not None and any(
            place.server == server and place.path.startswith(path) and place.path != path
            for server, path in self._prefixes
        )

    def require(self, address: str) -> None:
        if not self.allow(address):
            raise Refused("source: It is not under any of the prefixes in TAGRANK_SOURCES.")


def is_in_s3(address: str) -> bool:
    return address.lower().startswith("s3://")


def _read(address: str) -> _Place | None:
    """None unless every client and server would take it for the same place."""
    fit = len(address) <= MAX_ADDRESS and address.isprintable()
    if not (fit and (found := _ADDRESS.fullmatch(address))):
        return None
    scheme, host, port, path = found[1].lower(), found[2].lower(), found[3], found[4] or "/"
    if scheme != "s3":
        path = re.split(r"[?#]", path)[0]
    elif port or "?" in path:
        return None
    server = scheme, host, int(port or _DEFAULT_PORTS[scheme])
    return None if _climbs(path) else _Place(server, path)


def _climbs(path: str) -> bool:
    for _ in range(_MOST_ENCODINGS):
        # Bytes that are no UTF-8 may be an overlong dot or slash.
        if _CLIMBING.search(path) or re.search(r"%(c0|c1|e0%8|f0%8|u[0-9a-f]{4})", path, re.I):
            return True
        path, before = unicodedata.normalize("NFKC", unquote(path)), path
        if path == before:
            return False
    return True
