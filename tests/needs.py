"""What some tests need beyond Python: a server, a browser or a tool."""

import os

import pytest


def require(found, what):
    """`found`, if there is one. Otherwise the test skips on a user's machine, and fails in CI."""
    if found:
        return found
    if os.environ.get("CI"):
        pytest.fail(f"CI must provide {what}")
    pytest.skip(f"needs {what}")
