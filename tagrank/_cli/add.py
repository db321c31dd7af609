"""The command `tagrank add`."""

import sys
from pathlib import Path

import click

from tagrank._cli.common import finish_with_progress, open_library, progress_bar


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=Path)
@click.option("--owner", metavar="NAME", help="Whose photos these are, unless a manifest says.")
@click.option("--reference", is_flag=True, help="Learn from these photos, but never show them.")
@click.option("--no-wait", is_flag=True, help="Leave the tagging to the workers.")
def add(paths: tuple[Path, ...], owner: str | None, reference: bool, no_wait: bool) -> None:
    """Add photos, folders or manifests, and wait until they are tagged."""
    from indexer.intake.adding import Intake, find

    with open_library() as library:
        intake = Intake(library, owner, reference)
        try:
            library.models.choose_encoder()
            changed = intake.select_changed(find(library, paths))
            with progress_bar("Reading", len(changed)) as bar:
                intake.register(changed, bar.update)
            if not no_wait:
                finish_with_progress(library, intake.batch_ids)
        except KeyboardInterrupt:
            click.echo("Stopped. Nothing is lost: the same command goes on from here.", err=True)
            sys.exit(130)
        tally = intake.conclude()
    updated = f"{tally.updated:,} updated, " if tally.updated else ""
    click.echo(
        f"{tally.added:,} added, {updated}{tally.unchanged:,} unchanged, "
        f"{tally.skipped:,} skipped, {len(tally.failed):,} failed",
        err=True,
    )
    if tally.failed:
        sys.exit(1)
