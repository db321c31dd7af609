"""The command `tagrank add`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagrank._cli.common import finish_with_progress, open_library, progress_bar

if TYPE_CHECKING:
    from indexer.intake.adding import Intake
    from indexer.library import Library


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=Path)
@click.option("--owner", metavar="NAME", help="Whose photos these are, unless a manifest says.")
@click.option("--reference", is_flag=True, help="Learn from these photos, but never show them.")
@click.option("--no-wait", is_flag=True, help="Leave the tagging to the workers.")
@click.option(
    "--exclude",
    metavar="PATTERN",
    multiple=True,
    help="Leave out files and folders that match, such as 'Exports' or '*.png'.",
)
@click.option("--list-skipped", is_flag=True, help="Name each skipped file, with the reason.")
def add(
    paths: tuple[Path, ...],
    owner: str | None,
    reference: bool,
    no_wait: bool,
    exclude: tuple[str, ...],
    list_skipped: bool,
) -> None:
    """Add photos, folders or manifests, and wait until they are tagged."""
    from indexer.intake.adding import Intake, find
    from indexer.terminal import one_line

    with open_library() as library:
        intake = Intake(library, owner, reference)
        try:
            library.models.choose_encoder()
            changed = intake.select_changed(find(library, paths, exclude))
            with progress_bar("Reading", len(changed)) as bar:
                intake.register(changed, bar.update)
            if intake.announced:
                _backfill(library, intake, owner, reference, no_wait)
            if not no_wait:
                finish_with_progress(library, intake.batch_ids)
        except KeyboardInterrupt:
            click.echo("Stopped. Nothing is lost: the same command goes on from here.", err=True)
            sys.exit(130)
        tally = intake.conclude()
    for each in sorted(intake.skipped, key=lambda each: each.path) if list_skipped else ():
        click.echo(one_line(f"{each.path}: {each.reason}"))
    missing = f"{tally.missing:,} missing, " if tally.missing else ""
    paired = f"{tally.paired:,} paired, " if tally.paired else ""
    updated = f"{tally.updated:,} updated, " if tally.updated else ""
    click.echo(
        f"{tally.added:,} added, {paired}{updated}{tally.unchanged:,} unchanged, {missing}"
        f"{tally.skipped:,} skipped, {len(tally.failed):,} failed",
        err=True,
    )
    if tally.failed:
        sys.exit(1)


def _backfill(
    library: "Library", intake: "Intake", owner: str | None, reference: bool, no_wait: bool
) -> None:
    from indexer.site.backfill import backfill

    if reference:
        raise click.UsageError("--reference takes only files on this machine, not addresses.")
    wait = None if no_wait else partial(finish_with_progress, library)
    with progress_bar("Queueing", len(intake.announced)) as bar:
        backfill(library, intake, owner, bar.update, wait)
