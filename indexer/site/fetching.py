"""Copies an original from the site's own storage, within bounds of size and time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urljoin

from indexer.errors import Refused, Unavailable
from indexer.file_store import connect_to_s3
from indexer.reading.records import UnreadableFile
from indexer.site.sources import Sources, is_in_s3

if TYPE_CHECKING:
    from aiohttp import ClientResponse

MAX_BYTES = 100 * 2**20
MAX_SECONDS = 30.0
# A source that hangs holds up the photos that are encoded with it.
_SILENT_SECONDS = 10.0
_PROBE_SECONDS = 1.0
_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_PASSING = (408, 425, 429)
# What an address may hold as it is. A percent sign is taken to begin an escape.
_PUNCTUATION = "%/:?#[]@!$&'()*+,;="


class SourceFailing(Exception):
    """It may pass. `str(error)` is the cause, and never quotes the address, which may be signed."""


class _Astray(UnreadableFile):
    def __init__(self) -> None:
        super().__init__("it redirects to an address outside TAGRANK_SOURCES")


class Fetcher:
    def __init__(self, prefixes: str | None) -> None:
        self.sources = Sources(prefixes)

    def fetch(self, address: str, target: Path) -> None:
        """Raises UnreadableFile or SourceFailing."""
        if not self.sources.allow(address):
            raise UnreadableFile("its source is not under this worker's TAGRANK_SOURCES")
        try:
            if is_in_s3(address):
                self._copy_object(address[len("s3://") :], target)
            else:
                asyncio.run(asyncio.wait_for(self._download(address, target), MAX_SECONDS))
        except TimeoutError:
            raise SourceFailing("its source takes too long") from None

    def refuse_if_astray(self, address: str) -> None:
        """Tells the site at once, if the server is quick to say so. `fetch` checks in any case."""

        async def probe() -> None:
            async with self._requesting("HEAD", address):
                pass

        self.sources.require(address)
        if not is_in_s3(address):
            with suppress(UnreadableFile, SourceFailing, TimeoutError):
                try:
                    asyncio.run(asyncio.wait_for(probe(), _PROBE_SECONDS))
                except _Astray as error:
                    raise Refused(f"source: Refused, since {error}.") from None

    @cached_property
    def _s3(self) -> Any:
        return connect_to_s3()

    def _copy_object(self, name: str, target: Path) -> None:
        system = self._s3
        try:
            about = system.info(name, timeout=MAX_SECONDS)
            if about["type"] != "file":
                raise FileNotFoundError
            _check_size(about["size"])
            system.get_file(name, str(target), timeout=MAX_SECONDS)
        except FileNotFoundError:
            raise UnreadableFile("its source does not exist") from None
        except PermissionError:
            raise UnreadableFile("its source may not be read with this worker's keys") from None
        except (UnreadableFile, TimeoutError):
            raise
        except Exception as error:
            # The library passes on the errors of botocore and aiohttp as they come.
            raise SourceFailing(f"its source is failing ({type(error).__name__})") from error
        _check_size(target.stat().st_size)

    async def _download(self, address: str, target: Path) -> None:
        async with self._requesting("GET", address) as answer:
            if answer.status != 200:
                passing = answer.status >= 500 or answer.status in _PASSING
                kind = SourceFailing if passing else UnreadableFile
                raise kind(f"its source answered {answer.status}")
            _check_size(answer.content_length or 0)
            with target.open("wb") as file:
                async for chunk in answer.content.iter_any():
                    file.write(chunk)
                    _check_size(file.tell())

    @asynccontextmanager
    async def _requesting(self, method: str, address: str) -> AsyncIterator["ClientResponse"]:
        """The last answer, after redirects that each stay under the prefixes."""
        try:
            from aiohttp import ClientError, ClientSession, ClientTimeout
            from yarl import URL
        except ImportError as error:
            raise Unavailable("Sources need the extra `site`: pip install '.[site]'") from error

        try:
            patience = ClientTimeout(connect=_SILENT_SECONDS, sock_read=_SILENT_SECONDS)
            async with ClientSession(timeout=patience) as session:
                for _ in range(_MOST_REDIRECTS + 1):
                    # Sent as it was checked, and as it was signed.
                    url = URL(quote(address, _PUNCTUATION), encoded=True)
                    async with session.request(method, url, allow_redirects=False) as answer:
                        if answer.status not in _REDIRECTS:
                            yield answer
                            return
                    address = urljoin(address, answer.headers.get("Location", ""))
                    if is_in_s3(address) or not self.sources.allow(address):
                        raise _Astray
        except ClientError as error:
            raise SourceFailing(f"its source is failing ({type(error).__name__})") from error
        except ValueError:
            raise _Astray from None
        raise UnreadableFile("its source redirects too often")


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableFile(f"a source can be {MAX_BYTES // 2**20} MiB at most")
