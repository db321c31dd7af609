import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.accounts import Accounts, User
from tagrank._cli import main
from tests.conftest import environment
from tests.scenes import add, found, save
from tests.waiting import eventually


@pytest.fixture
def tagrank(settings):
    runner = CliRunner(env=environment(settings))
    return lambda line, typed=None: runner.invoke(main, line, input=typed)


def test_users_are_added_changed_and_removed(tagrank, library):
    tagrank("user add ana", "correct horse\n")
    tagrank("user add ben", "correct horse\n")
    assert tagrank("user list").stdout == "ana\tadmin\nben\tuser\n"
    tagrank("user password ben", "battery staple\r\n")
    assert Accounts(library).authenticate("ben", "battery staple", "") == User("ben", False)
    tagrank("user remove ben")
    assert tagrank("user list").stdout == "ana\tadmin\n"


def test_a_removed_users_photos_are_named_and_handed_on(tagrank, library, tmp_path):
    for name in ("ana", "Ben --admin"):
        tagrank(f"user add {name}", "correct horse\n")
    add(library, save(tmp_path / "a.jpg"))
    Editor(library, "ana").share_photos([1], True)
    assert tagrank("user unshare ANA").stderr == "Stopped sharing 1 photo.\n"
    assert "still go to ana" in tagrank("user remove ana").stderr
    assert tagrank("user list").stderr == "ana has 1 photo, but no account.\n"
    assert tagrank("user adopt ben ana").exit_code == 0
    add(library, save(tmp_path / "b.jpg"))
    assert found(library, viewer="Ben") == ["a.jpg", "b.jpg"]


def test_serve_gives_the_watched_photos_to_its_owner(tagrank, settings, library, tmp_path):
    for name in ("ana", "ben"):
        tagrank(f"user add {name}", "correct horse\n")
    os.utime(path := save(tmp_path / "photos/a.jpg"), (1e9, 1e9))
    command = [sys.executable, "-m", "tagrank", "serve", path.parent, "--port=0", "--owner=Ben"]
    with subprocess.Popen(command, env=environment(settings)) as server:
        try:
            eventually(lambda: Browser(library, "ben").photos([1]))
        finally:
            server.terminate()
    assert Browser(library, "ana").photos([1]) == []


def test_a_token_is_printed_once_and_revoked(tagrank, library):
    tagrank("user add ana", "correct horse\n")
    secret = tagrank("token add ana --label backups").stdout.strip()
    assert Accounts(library).holder(secret, "api").name == "ana"
    token_id, _, label = tagrank("token list ana").stdout.split()
    assert label == "backups"
    tagrank(f"token revoke ana {token_id}")
    assert Accounts(library).holder(secret, "api") is None


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("user add ana", "8 to 1,024 characters"),
        ("token add nobody", "no user named nobody"),
        ("user unshare nobody", "no photo whose owner"),
        ("serve --owner ana", "needs a folder"),
    ],
)
def test_a_mistake_gets_a_message(tagrank, line, words):
    result = tagrank(line, "short\n")
    assert result.exit_code != 0
    assert words in result.stderr
