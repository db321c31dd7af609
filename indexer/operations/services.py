"""Whether the library's services would do their part now."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

from indexer import admission
from indexer.errors import Unavailable
from indexer.library import Library
from indexer.storage import try_writing
from indexer.turns import REQUEST_SECONDS

ANSWER_SECONDS = 2 * REQUEST_SECONDS

Outcome = Future[str | None]

# A check of a frozen service never ends, so later callers join it instead of starting another.
_running: dict[tuple[Library, str], Outcome] = {}
_lock = threading.Lock()


def check_services(library: Library) -> dict[str, str | None]:
    """Each service that the library uses, with what is wrong with it, if anything."""
    checks = {
        "folder": lambda: try_writing(library.settings.library),
        "catalog": library.catalog.try_writing,
        "search": library.engine.ping,
    }
    if library.settings.storage_url:
        checks["storage"] = library.store.ping
    if library.workers.broker:
        checks["broker"] = library.workers.broker.ping
    outcomes = {service: _start((library, service), check) for service, check in checks.items()}
    wait(outcomes.values(), ANSWER_SECONDS)
    silent = f"It has not answered for {ANSWER_SECONDS:.0f} seconds."
    return {service: each.result() if each.done() else silent for service, each in outcomes.items()}


def _start(key: tuple[Library, str], check: Callable[[], None]) -> Outcome:
    def run() -> None:
        try:
            try:
                with admission.request():
                    check()
            finally:
                with _lock:
                    del _running[key]
        except (Unavailable, OSError) as error:
            outcome.set_result(str(error))
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    with _lock:
        if key not in _running:
            outcome = _running[key] = Outcome()
            # An executor's thread would keep the process from ending.
            threading.Thread(target=run, name="check", daemon=True).start()
        return _running[key]
