import pytest
from click.testing import CliRunner

from indexer.accounts import Accounts, User
from tagrank._cli import main
from tests.conftest import environment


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
    [("user add ana", "8 to 1,024 characters"), ("token add nobody", "no user named nobody")],
)
def test_a_mistake_gets_a_message(tagrank, line, words):
    result = tagrank(line, "short\n")
    assert result.exit_code != 0
    assert words in result.stderr
