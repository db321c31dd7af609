"""Carries out the Celery tasks that a site sends.

One worker at a time does, so they take effect in the order in which they were sent. It uses a
thread, so that a task never waits for a process that is encoding.
"""

import logging
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from indexer.catalog import deliveries, failures, owners
from indexer.catalog.failures import Failed, printable
from indexer.errors import Refused, Unavailable
from indexer.library import Library
from indexer.photo_files import REFUSED
from indexer.site.messages import DeleteTask, OwnerFields, PutTask, load, site_owner, to_put
from indexer.site.queue import Queue, Waiting, opening
from indexer.site.service import Service

_FOLLOWER = "tasks"
# Another worker takes over from one that was killed after this long.
_HOLD_SECONDS = 10.0
_TURN_SECONDS, _IDLE_SECONDS = 2.0, 0.1

log = logging.getLogger(__name__)


def consume(library: Library, stop: threading.Event) -> None:
    """Until `stop` is set. Raises Unavailable when a server fails, and the task then waits."""
    with opening(library.settings.broker_url or "") as queue:
        while not stop.is_set():
            if not (queue.first() and _take_turn(library, queue)):
                stop.wait(_IDLE_SECONDS)


def _take_turn(library: Library, queue: Queue) -> bool:
    with library.catalog.bookkeeping() as connection:
        if not (held := deliveries.hold(connection, _FOLLOWER, _HOLD_SECONDS)):
            return False
    deadline = time.monotonic() + _TURN_SECONDS
    try:
        while time.monotonic() < deadline and (message := queue.first()):
            _record(library, queue, message)
            queue.acknowledge(message)
    finally:
        with library.catalog.bookkeeping() as connection:
            deliveries.release(connection, _FOLLOWER, held[0])
    return True


def _record(library: Library, queue: Queue, message: Waiting) -> None:
    name, given = "without a name", dict[str, Any]()
    try:
        name, positional, keywords = queue.decode(message)
        if positional or not isinstance(keywords, dict):
            raise Refused("It takes only keyword arguments.")
        _run(Service(library), name, given := keywords)
    except Refused as error:
        _report(library, name, given, str(error))
    except Unavailable:
        raise
    except Exception as error:
        # Tried again, it would block the queue for ever.
        log.exception("A site's task failed")
        _report(library, name, given, f"It failed with {type(error).__name__}.")


def _run(service: Service, name: str, given: dict[str, Any]) -> None:
    match name:
        case "tagrank.put":
            service.put(to_put(**load(PutTask(), given)))
        case "tagrank.delete":
            service.delete(**load(DeleteTask(), given))
        case "tagrank.delete_owner":
            service.delete_owner(load(OwnerFields(), given)["owner"])
        case _:
            raise Refused("There is no such task.")


def _report(library: Library, name: str, given: dict[str, Any], cause: str) -> None:
    """It is its owner's if it names one, so that it is erased with them."""
    owner = ""
    with suppress(Refused):
        owner = site_owner(str(given.get("owner") or ""))
    title = printable(f"{name} {given.get('id', '')}".strip())[:200]
    path = Path(f"{REFUSED}/the task {title}")
    log.warning("A site's task was refused: %a: %a", title, cause)
    with library.catalog.writing([owner]) as connection:
        owner = owners.enrol(connection, owner) if owner else owner
        failures.forget_files(connection, [(owner, path)])
        failures.record(connection, [Failed(owner, path, cause[:1000])])
