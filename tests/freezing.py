"""Processes that stop in the middle of something, as in a debugger or a paused container."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from textwrap import dedent

from tests.conftest import environment

_PREAMBLE = """
import os, signal
from indexer.library import Library
from indexer.settings import Settings

def freeze():
    os.kill(os.getpid(), signal.SIGSTOP)

library = Library(Settings.from_environment())
"""


@contextmanager
def frozen(settings, program):
    """A process whose `program` has a `library`, and has called `freeze()`. Killed at the end."""
    command = [sys.executable, "-c", _PREAMBLE + dedent(program)]
    with subprocess.Popen(command, env=environment(settings)) as process:
        try:
            _, status = os.waitpid(process.pid, os.WUNTRACED)
            assert os.WIFSTOPPED(status), "it ended before it froze"
            yield process
        finally:
            process.send_signal(signal.SIGKILL)


def frozen_writer(settings, owners=None):
    return frozen(settings, f"with library.catalog.writing({owners}): freeze()")
