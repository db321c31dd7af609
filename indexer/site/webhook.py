"""Posts each change to the site, signed as Standard Webhooks prescribes."""

import asyncio
import json
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from urllib.parse import urlsplit

from indexer.catalog.changes import Change
from indexer.errors import Refused
from indexer.library import Library
from indexer.site import documents
from indexer.site.delivering import Sent
from indexer.site.documents import Report

ANSWER_SECONDS = 15.0
_CONNECTIONS = 4
# After this long, a step starts no further request.
_STEP_SECONDS = 5.0


class Webhook:
    name = "webhook"
    at_once = 100

    def __init__(self, library: Library) -> None:
        from standardwebhooks import Webhook as Signer

        self._library, self._url = library, library.settings.webhook_url or ""
        if not _is_http(self._url):
            raise Refused("TAGRANK_WEBHOOK_URL is not of the form https://host/path.")
        try:
            self._signer = Signer(library.settings.webhook_secret or "")
        except Exception as error:
            raise Refused(
                "TAGRANK_WEBHOOK_URL needs TAGRANK_WEBHOOK_SECRET: whsec_ and a key in Base64."
            ) from error

    def place(self) -> str:
        """A receiver that moves goes on where it was."""
        return ""

    def ping(self) -> None:
        pass

    def wants(self, change: Change) -> bool:
        return True

    def send(self, ids: Sequence[str]) -> Sent:
        reports = {each.change.id: each for each in documents.report(self._library, ids)}
        errors = asyncio.run(self._post_all(reports[id] for id in ids))
        failed = {id: error for id, error in errors.items() if error}
        return Sent(errors.keys() - failed.keys(), failed, next(iter(failed.values()), None))

    async def _post_all(self, reports: Iterator[Report]) -> dict[str, str | None]:
        """For each item that was tried, what went wrong, if anything."""
        from aiohttp import ClientError, ClientSession, ClientTimeout

        errors: dict[str, str | None] = {}
        deadline = time.monotonic() + _STEP_SECONDS

        async def post(report: Report) -> str | None:
            body = json.dumps(report.to_json()).encode()
            headers = self._headers(f"{self._library.id}-{report.change.stamp}", body)
            try:
                request = session.post(self._url, data=body, headers=headers, allow_redirects=False)
                async with request as answer:
                    taken = 200 <= answer.status < 300
                    return None if taken else f"The webhook's receiver answered {answer.status}."
            except TimeoutError:
                return f"The webhook's receiver took over {ANSWER_SECONDS:.0f} seconds to answer."
            except ClientError as error:
                # The error's own text quotes the address, which may hold a key.
                return f"The webhook's receiver cannot be reached ({type(error).__name__})."

        async def work() -> None:
            while time.monotonic() < deadline and (report := next(reports, None)):
                errors[report.change.id] = await post(report)

        async with ClientSession(timeout=ClientTimeout(total=ANSWER_SECONDS)) as session:
            await asyncio.gather(*(work() for _ in range(_CONNECTIONS)))
        return errors

    def _headers(self, event: str, body: bytes) -> dict[str, str]:
        now = datetime.now(UTC).replace(microsecond=0)
        return {
            "content-type": "application/json",
            "webhook-id": event,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(event, now, body.decode()),
        }


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
