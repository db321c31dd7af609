"""Runs the application on waitress."""

import logging
import secrets
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import Flask
from waitress.server import MultiSocketServer, create_server
from waitress.task import ThreadedTaskDispatcher

from indexer.accounts import Accounts
from indexer.errors import Refused
from indexer.library import Library
from indexer.operations.leftovers import clear_partial_files
from indexer.site.tokens import ServiceTokens
from webui.app import create_app
from webui.guards import is_loopback
from webui.limits import MAX_UPLOAD_REQUEST_BYTES
from webui.settings import WebSettings

MAX_CONNECTIONS = 1000


class _GrowingDispatcher(ThreadedTaskDispatcher):  # type: ignore[misc]
    """Has a thread for every request. In one queue for a few threads, any could hold up all.

    The lanes bound how many of them work at once.
    """

    def add_task(self, task: Any) -> None:
        with self.lock:
            count, needed = len(self.threads), self.active_count + len(self.queue) + 1
        if count < needed <= MAX_CONNECTIONS:
            self.set_thread_count(count + 1)
        super().add_task(task)


@contextmanager
def listening(library: Library, host: str, port: int) -> Iterator[Any]:
    """A waitress server that holds its port and has said where it is, ready to `run`."""
    settings = WebSettings.from_environment()
    exposed = settings.exposed or settings.setup or not is_loopback(host)
    # A site needs no account, but may want one.
    for_site = not settings.setup and ServiceTokens(library.catalog).list()
    code = (
        _setup_code(settings) if exposed and not (for_site or Accounts(library).exist()) else None
    )
    server = _bind(create_app(library, settings, exposed=exposed, setup_code=code), host, port)
    # A name such as "localhost" can mean several sockets.
    several = isinstance(server, MultiSocketServer)
    port = server.effective_listen[0][1] if several else server.effective_port
    print(f"Tagrank is at http://{f'[{host}]' if ':' in host else host}:{port}/", file=sys.stderr)
    if code:
        print(f"Make the first account there, with the set-up code {code}", file=sys.stderr)
    threading.Thread(target=clear_partial_files, args=[library], daemon=True).start()
    try:
        yield server
    finally:
        server.close()


def _setup_code(settings: WebSettings) -> str:
    if not settings.setup:
        raise Refused(
            "Other machines could reach this library, and it has no accounts. Make one with "
            "`tagrank user add NAME`, or set TAGRANK_SETUP=1 to make it in the browser."
        )
    return "-".join(secrets.token_hex(2) for _ in range(5))


def _bind(app: Flask, host: str, port: int) -> Any:
    # A request queues while its thread starts, which waitress would log as a warning.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        return create_server(
            app,
            host=host,
            port=port,
            _dispatcher=_GrowingDispatcher(),
            ident="tagrank",
            max_request_body_size=MAX_UPLOAD_REQUEST_BYTES,
            connection_limit=MAX_CONNECTIONS,
            asyncore_use_poll=True,
            # The application decides whether to trust them.
            clear_untrusted_proxy_headers=False,
        )
    except (OSError, ValueError) as error:
        raise Refused(f"Cannot listen on {host}, port {port}: {error}") from error
