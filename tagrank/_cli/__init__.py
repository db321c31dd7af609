"""The command line. Each command imports what it needs, so that the others start quickly."""

import gc
import signal
import sys
from importlib import import_module
from typing import Any

import click

from indexer.errors import Refused, TagrankError
from indexer.terminal import lines, one_line
from tagrank._cli.logs import set_up_logging

_MODULES = {
    "serve": "serve",
    "add": "add",
    "search": "search",
    "export": "export",
    "words": "words",
    "status": "upkeep",
    "evaluate": "evaluate",
    "user": "accounts",
    "token": "accounts",
    "worker": "serve",
    "reindex": "upkeep",
    "backup": "upkeep",
    "restore": "upkeep",
    "doctor": "upkeep",
}
# They hold temporary files, which an exception removes.
_TIDY_WHEN_TERMINATED = ("backup", "restore", "export", "search")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        return getattr(import_module(f"{__name__}.{_MODULES[cmd_name]}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TagrankError as error:
            click.echo(f"Error: {lines(error)}", err=True)
            ctx.exit(2 if isinstance(error, Refused) else 1)
        except BrokenPipeError:
            raise  # Click ends quietly.
        except OSError as error:
            click.echo(f"Error: {one_line(error)}", err=True)
            ctx.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tagrank")
@click.pass_context
def main(context: click.Context) -> None:
    """Photo search that learns from your own tags."""
    set_up_logging()
    # Ranked lists are many small objects. By default, a sixth of ranking goes to looking them over.
    gc.set_threshold(20_000)
    if context.invoked_subcommand in _TIDY_WHEN_TERMINATED:
        before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        context.call_on_close(lambda: signal.signal(signal.SIGTERM, before))
