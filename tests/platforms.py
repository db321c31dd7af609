"""The pins have wheels wherever docs/install.md says so. Nothing is installed.

This asks the package index, so it is run by `make platforms` and not with the other tests.
"""

import os
import re
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROCESSORS = {"x86-64": "x86_64", "Arm64": "aarch64"}
SYSTEMS = {
    r"Linux, glibc (\d+)\.(\d+) or later": "manylinux_{}_{}",
    r"macOS \d+(?: or later)?": "apple-darwin",
    r"Windows": "pc-windows-msvc",
}


def documented():
    page = (ROOT / "docs/install.md").read_text(encoding="utf-8")
    section = page.split("## Platforms")[1].split("\n## ")[0]
    _, _, *rows = re.findall(r"^\| ?(.*)\|$", section, re.MULTILINE)
    assert rows
    for row in rows:
        system, processor, pythons, extras, _ = map(str.strip, row.split("|"))
        first, last = map(int, re.findall(r"3\.(\d+)", pythons))
        for minor in range(first, last + 1):
            yield system, processor, f"3.{minor}", ",".join(re.findall(r"`(\w+)`", extras))


def uv(*arguments, **variables):
    command = [sys.executable, "-m", "uv", "pip", *arguments]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    """A file that lists every wheel of the pinned versions, for some extras."""

    @cache
    def lock(extras):
        path = tmp_path_factory.mktemp("lock") / "pylock.toml"
        options = ["--universal", "--python-version=3.11", "--constraints=constraints.txt"]
        options += [f"--extra={extra}" for extra in extras.split(",")]
        uv("compile", "pyproject.toml", *options, f"--output-file={path}")
        return path

    return lock


@pytest.mark.parametrize(("system", "processor", "python", "extras"), list(documented()))
def test_every_package_has_a_wheel(locked, tmp_path, system, processor, python, extras):
    [suffix] = [
        name.format(*match.groups())
        for pattern, name in SYSTEMS.items()
        if (match := re.fullmatch(pattern, system))
    ]
    macos = re.match(r"macOS (\d+)", system)
    report = uv(
        *("install", "--dry-run", "--offline", f"--target={tmp_path}"),
        *("--only-binary=:all:", "--no-binary=pyvips", f"--requirements={locked(extras)}"),
        f"--python-platform={PROCESSORS[processor]}-{suffix}",
        f"--python-version={python}",
        **({"MACOSX_DEPLOYMENT_TARGET": f"{macos[1]}.0"} if macos else {}),
    ).stderr
    assert "+ onnxruntime==" in report
    assert ("+ rawpy==" in report) == ("raw" in extras)


def test_every_package_is_pinned(locked):
    packages = tomllib.loads(locked("raw,site").read_text(encoding="utf-8"))["packages"]
    pins = set(re.findall(r"^\S+", (ROOT / "constraints.txt").read_text("utf-8"), re.MULTILINE))
    assert {f"{each['name']}=={each['version']}" for each in packages} - pins == set()
