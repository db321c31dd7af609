"""Keeps a library's SQLite files to one machine at a time.

The processes that use such a file agree through shared memory. Those of a second machine, on a
network drive, would not see it, and would damage the file.
"""

import hashlib
import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from indexer.claims import Claimed, claiming, remove_abandoned
from indexer.errors import Unavailable

_PREFIX = ".in-use-"
_TRIES, _PAUSE_SECONDS = 3, 0.1


@contextmanager
def on_this_machine(folder: Path) -> Iterator[None]:
    """Mark the folder as in use here, unless it is in use elsewhere. A read-only one is let be."""
    ours = f"{_PREFIX}{hashlib.sha256(identity()).hexdigest()[:12]}-"
    with ExitStack() as mark:
        # A process that clears away the marks of the dead locks each mark for an instant.
        for _ in range(_TRIES):
            with suppress(Claimed):
                _mark(mark, folder / f"{ours}{os.urandom(6).hex()}")
                living = remove_abandoned(folder.glob(f"{_PREFIX}*"))
                if all(each.name.startswith(ours) for each in living):
                    break
            mark.close()
            time.sleep(_PAUSE_SECONDS)
        else:
            raise Unavailable(
                f"{folder} is in use on another machine, and SQLite cannot be shared between two. "
                "Stop Tagrank there, or give all machines TAGRANK_DATABASE_URL and "
                "TAGRANK_SEARCH_URL."
            )
        yield


def identity() -> bytes:
    """That of the running kernel: containers share memory, and a laptop's name may change."""
    if sys.platform == "darwin":
        return subprocess.check_output(["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"])
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_bytes()
    return platform.node().encode()


def _mark(stack: ExitStack, path: Path) -> None:
    try:
        stack.enter_context(claiming(path))
    except Claimed:
        raise
    except OSError:
        return
