"""The commands `tagrank user` and `tagrank token`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from tagrank._cli.common import counted, one_line, open_library

if TYPE_CHECKING:
    from indexer.accounts import Accounts
    from indexer.site.tokens import ServiceTokens

_service = click.option("--service", is_flag=True, help="A site's token, in place of a user's.")


@click.group()
def user() -> None:
    """Manage who may sign in to the web app."""


@user.command("add")
@click.argument("name")
@click.option("--admin", is_flag=True, help="Let them manage users. The first user always may.")
def add_user(name: str, admin: bool) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    with _accounts() as accounts:
        added = accounts.add(name, _new_password(), admin=admin)
    click.echo(f"Added {added.name}{', an administrator' if added.admin else ''}.", err=True)


@user.command("list")
def list_users() -> None:
    """Print a line a user: name and role."""
    with _accounts() as accounts:
        for each in accounts.users():
            click.echo(f"{each.name}\t{'admin' if each.admin else 'user'}")
        for owner, count in accounts.owners_without_account().items():
            click.echo(
                f"{one_line(owner)} has {counted(count, 'photo')}, but no account.", err=True
            )


@user.command("password")
@click.argument("name")
def set_password(name: str) -> None:
    """Set a user's password, and sign them out of every browser."""
    with _accounts() as accounts:
        accounts.set_password(name, _new_password())
    click.echo(f"Changed the password of {name}.", err=True)


@user.command("remove")
@click.argument("name")
def remove_user(name: str) -> None:
    """Remove a user and their tokens. Their photos stay, and are no longer shared."""
    with _accounts() as accounts:
        accounts.remove(name)
        click.echo(f"Removed {name}.", err=True)
        if accounts.is_default_owner(name):
            click.echo(
                f"Photos that come without an owner still go to {name}, where no user sees them. "
                "Give `add` and `serve` an --owner, or hand them on with `tagrank user adopt`.",
                err=True,
            )


@user.command("adopt")
@click.argument("name")
@click.argument("owner")
def adopt(name: str, owner: str) -> None:
    """Give the user NAME the photos of OWNER, who has no account."""
    with _accounts() as accounts:
        count = accounts.adopt(name, owner)
    click.echo(f"Gave {counted(count, 'photo')} to {name}.", err=True)


@user.command("unshare")
@click.argument("owner")
def unshare(owner: str) -> None:
    """Stop sharing every photo of OWNER, who needs no account."""
    with _accounts() as accounts:
        count = accounts.unshare(owner)
    click.echo(f"Stopped sharing {counted(count, 'photo')}.", err=True)


@click.group()
def token() -> None:
    """Manage the tokens with which programs use the API."""


@token.command("add")
@click.argument("name", metavar="[USER]", required=False)
@_service
@click.option("--label", default="command line", help="What the token is for.")
def add_token(name: str | None, service: bool, label: str) -> None:
    """Print a new token that acts for USER, or for any owner. It cannot be shown again."""
    _require_one(name, service)
    with _tokens() as (accounts, services):
        click.echo((accounts.issue(name, "api", label) if name else services.issue(label)).secret)


@token.command("list")
@click.argument("name", metavar="[USER]", required=False)
@_service
def list_tokens(name: str | None, service: bool) -> None:
    """Print a line a token: id, date and label."""
    _require_one(name, service)
    with _tokens() as (accounts, services):
        for each in accounts.tokens(name) if name else services.list():
            click.echo(f"{each.id}\t{each.created:%Y-%m-%d}\t{each.label}")


@token.command("revoke")
@click.argument("names", metavar="[USER]", nargs=-1)
@click.argument("token_id", metavar="ID", type=click.IntRange(1, 2**63 - 1))
@_service
def revoke_token(names: tuple[str, ...], token_id: int, service: bool) -> None:
    """Revoke a token, at once."""
    _require_one(name := " ".join(names), service)
    with _tokens() as (accounts, services):
        if name:
            accounts.revoke(name, token_id)
        else:
            services.revoke(token_id)
    click.echo(f"Revoked token {token_id}.", err=True)


def _require_one(name: str | None, service: bool) -> None:
    if bool(name) == service:
        raise click.UsageError("Give either a USER or --service.")


@contextmanager
def _tokens() -> Iterator[tuple["Accounts", "ServiceTokens"]]:
    from indexer.accounts import Accounts
    from indexer.site.tokens import ServiceTokens

    with open_library() as library:
        yield Accounts(library), ServiceTokens(library.catalog)


@contextmanager
def _accounts() -> Iterator["Accounts"]:
    # Imported here, so that other commands start without it.
    from indexer.accounts import Accounts

    with open_library() as library:
        yield Accounts(library)


def _new_password() -> str:
    if sys.stdin.isatty():
        return click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return sys.stdin.readline().rstrip("\r\n")
