"""`make run`, with a stand-in for Python that notes what it is asked and installs nothing."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.needs import require

ROOT = Path(__file__).parents[1]
PYTHON = """#!/bin/sh
printf '%s|' "${{0#$PWD/}}" "$@" >> calls; echo >> calls
case "$2" in
    venv) {mkdir} -p .venv/{scripts}; : > .venv/pyvenv.cfg
          for name in python tagrank; do {cp} "$0" .venv/{scripts}/$name; done;;
    pip) [ ! -e no-wheels ];;
esac
"""
SYSTEMS = {
    "posix": ("python3", "bin", {"HOME": "/home/ann"}),
    "windows": ("python", "Scripts", {"OS": "Windows_NT", "USERPROFILE": "/home/ann"}),
}


class Clone:
    """Its PATH has no `touch` or other Unix tool, since Windows has none."""

    def __init__(self, folder, python, scripts, variables):
        self.folder, self.python, self.scripts = folder, python, scripts
        self.variables = variables | {"PATH": str(folder)}
        for name in ("Makefile", "pyproject.toml", "constraints.txt"):
            shutil.copy2(ROOT / name, folder)
        tools = {name: shutil.which(name) for name in ("mkdir", "cp")}
        (folder / python).write_text(PYTHON.format(scripts=scripts, **tools))
        (folder / python).chmod(0o755)
        (folder / "echo").symlink_to(shutil.which("echo"))

    def make(self, *arguments):
        command = [require(shutil.which("make"), "make"), *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=self.variables, capture_output=True, text=True
        )

    def calls(self):
        return [line.split("|")[:-1] for line in (self.folder / "calls").read_text().splitlines()]


@pytest.fixture(params=SYSTEMS)
def clone(request, tmp_path):
    return Clone(tmp_path, *SYSTEMS[request.param])


def test_run_installs_wheels_once_and_serves_the_folder(clone):
    for _ in range(2):
        done = clone.make("run", "PHOTOS=~/My Pictures")
        assert done.returncode == 0, done.stderr
    venv, pip, *served = clone.calls()
    assert venv == [clone.python, "-m", "venv", ".venv"]
    assert pip[0] == f".venv/{clone.scripts}/python"
    assert {"constraints.txt", "--only-binary", ".[raw]"} <= set(pip)
    serve = [f".venv/{clone.scripts}/tagrank", "serve", "--port", "8000", "/home/ann/My Pictures"]
    assert served == [serve, serve]


def test_a_failed_install_says_what_to_do_and_is_tried_again(clone):
    (clone.folder / "no-wheels").touch()
    failed = clone.make("run")
    assert (failed.returncode, "docs/install.md" in failed.stdout) == (2, True)
    (clone.folder / "no-wheels").unlink()
    assert clone.make("run").returncode == 0
    assert [call[2] for call in clone.calls()] == ["venv", "pip", "pip", "--port"]
