"""The command `tagrank export`."""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

import click

from tagrank._cli.common import one_line, open_library

if TYPE_CHECKING:
    from indexer.operations.exporting import Exported

Naming = Literal["auto", "full", "stem"]


@click.command()
@click.option(
    "--format",
    "kind",
    type=click.Choice(["jsonl", "csv", "xmp"]),
    default="jsonl",
    help="JSON lines or CSV on standard output, or XMP sidecars beside the photos.",
)
@click.option("--owner", metavar="NAME", help="Only this owner's photos.")
@click.option("--dry-run", is_flag=True, help="Only list the sidecars that would change.")
@click.option(
    "--naming",
    type=click.Choice(["auto", "full", "stem"]),
    default="auto",
    help="Name new sidecars photo.jpg.xmp (full) or photo.xmp (stem).",
)
def export(kind: str, owner: str | None, dry_run: bool, naming: Naming) -> None:
    """Write out every photo's tags."""
    from indexer.operations import exporting

    if kind != "xmp" and (dry_run or naming != "auto"):
        raise click.UsageError("--dry-run and --naming go with --format xmp.")
    with open_library() as library:
        photos = exporting.export(library, owner)
        if kind == "xmp":
            _write_sidecars(photos, dry_run, naming)
        elif kind == "csv":
            from indexer.writing.spreadsheet import write_csv

            write_csv((photo.row(possible=False) for photo in photos), sys.stdout.buffer)
        else:
            sys.stdout.writelines(json.dumps(photo.row()) + "\n" for photo in photos)
        # A reader that has gone, such as `head`, is noticed here, where click ends quietly.
        sys.stdout.flush()


def _write_sidecars(photos: Iterable["Exported"], dry_run: bool, naming: Naming) -> None:
    from indexer.claims import remove_abandoned
    from indexer.operations.exporting import by_file
    from indexer.storage import partial_files
    from indexer.writing.sidecars import UnwritableSidecar, write_sidecar

    counts = Counter(created=0, updated=0, unchanged=0, failed=0)
    files = by_file(photos)
    if not dry_run:
        for folder in {path.parent for path in files}:
            remove_abandoned(partial_files(folder))
    for path, owners in files.items():
        try:
            # Each of them would read the others' words back as their own.
            if len(owners) > 1:
                raise UnwritableSidecar(f"{' and '.join(owners)} own it. Choose with --owner.")
            [tags] = owners.values()
            sidecar, change = write_sidecar(path, *tags, dry_run=dry_run, naming=naming)
        except UnwritableSidecar as error:
            click.echo(one_line(f"{path}: {error}"), err=True)
            counts["failed"] += 1
            continue
        counts[change] += 1
        if change != "unchanged":
            click.echo(f"{change}  {one_line(sidecar)}")
    summary = ", ".join(f"{count:,} {change}" for change, count in counts.items())
    click.echo(f"Nothing was written. It would be: {summary}" if dry_run else summary, err=True)
    if counts["failed"]:
        sys.exit(1)
