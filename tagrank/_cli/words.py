"""The command `tagrank words`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, BinaryIO

import click

from tagrank._cli.common import counted, finish_with_progress, one_line, open_library

if TYPE_CHECKING:
    from indexer.access.wording import OwnWords, Wording

_whose = click.option("--owner", metavar="NAME", help="Whose words. Else the default owner's.")


@click.group()
def words() -> None:
    """Choose which words are guessed, and what they are called."""


@words.command()
@_whose
def show(owner: str | None) -> None:
    """Print the size of the keyword list, and every choice."""
    from indexer.access.wording import Wording

    with open_library() as library:
        own = Wording(library, owner).show()
    lines = [("list", str(own.keywords)), ("only", "on" if own.only_listed else "off")]
    lines += [("never", name) for name in own.never]
    for line in [*lines, *(("call", each.word, each.name) for each in own.names)]:
        click.echo("\t".join(line))


@words.command("import")
@click.argument("file", type=click.File("rb"))
@_whose
def import_list(file: BinaryIO, owner: str | None) -> None:
    """Take a keyword list as Lightroom exports it, in place of the earlier one."""
    own = _change(owner, lambda wording: wording.import_list(file, getattr(file, "name", "-")))
    for warning in own.warnings:
        click.echo(one_line(warning), err=True)
    click.echo(
        f"The list has {counted(own.keywords, 'keyword')}. {own.guessable:,} can be guessed now, "
        "and the others once they are on a photo.",
        err=True,
    )


@words.command()
@_whose
def forget(owner: str | None) -> None:
    """Forget the keyword list. No photo loses a keyword."""
    _change(owner, lambda wording: wording.forget_list())


@words.command()
@click.argument("state", type=click.Choice(["on", "off"]))
@_whose
def only(state: str, owner: str | None) -> None:
    """Guess only the words of the list, or any word again."""
    _change(owner, lambda wording: wording.guess_only_listed(state == "on"))


@words.command()
@click.argument("names", metavar="WORD...", nargs=-1, required=True)
@_whose
def never(names: tuple[str, ...], owner: str | None) -> None:
    """Never guess these words."""
    _change(owner, lambda wording: wording.never_guess(*names))


@words.command()
@click.argument("names", metavar="WORD...", nargs=-1, required=True)
@_whose
def allow(names: tuple[str, ...], owner: str | None) -> None:
    """Guess these words again."""
    _change(owner, lambda wording: wording.guess_again(*names))


@words.command()
@click.argument("word")
@click.argument("name")
@_whose
def call(word: str, name: str, owner: str | None) -> None:
    """Call a built-in word by a name of your own."""
    _change(owner, lambda wording: wording.call(word, name))


@words.command()
@click.argument("word")
@_whose
def uncall(word: str, owner: str | None) -> None:
    """Guess a built-in word under its own name again."""
    _change(owner, lambda wording: wording.uncall(word))


def _change(owner: str | None, change: Callable[["Wording"], "OwnWords"]) -> "OwnWords":
    """Returns once the change holds for all of the owner's photos."""
    from indexer.access.wording import Wording
    from indexer.catalog import owners

    with open_library() as library:
        wording = Wording(library, owner)
        own = change(wording)
        with library.catalog.reading() as connection:
            has_photos = owners.has_photos(connection, wording.owner)
        if has_photos:
            finish_with_progress(library, upkeep=False)
        elif owner:
            click.echo(f"{one_line(wording.owner)} has no photos yet.", err=True)
    return own
