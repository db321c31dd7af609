"""Folders and disks that take no writes. Each yields the words to start a command with."""

import os
import shutil
from contextlib import contextmanager

from tests.needs import require


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in [folder, *folder.rglob("*")]}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        # Root gives up its right to ignore permissions.
        yield [] if os.geteuid() else [_tool("setpriv"), "--bounding-set=-dac_override"]
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


@contextmanager
def full_disk(room=0):
    """No file may grow beyond `room` bytes."""
    yield [_tool("prlimit"), f"--fsize={room}"]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def _tool(name):
    return require(shutil.which(name), name)
