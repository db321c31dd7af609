"""The command `tagrank export`."""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from tagrank._cli.common import counted, one_line, open_library

if TYPE_CHECKING:
    from indexer.operations.writing_out import Done, Failed


@click.command()
@click.option(
    "--format",
    "kind",
    type=click.Choice(["jsonl", "csv", "xmp"]),
    help="JSON lines (the default) or CSV on standard output, or XMP sidecars beside the photos.",
)
@click.option("--query", metavar="QUERY", help="Only the photos that this search finds.")
@click.option("--owner", metavar="NAME", help="Only this owner's photos.")
@click.option("--no-suggestions", is_flag=True, help="Only the tags that people typed.")
@click.option(
    "--copy-to",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Copy the photos there, and write the sidecars beside the copies.",
)
@click.option("--dry-run", is_flag=True, help="Only list the files that would change.")
@click.option(
    "--naming",
    type=click.Choice(["auto", "full", "stem"]),
    default="auto",
    help="Name new sidecars photo.jpg.xmp (full) or photo.xmp (stem).",
)
def export(
    kind: str | None,
    query: str | None,
    owner: str | None,
    no_suggestions: bool,
    folder: Path | None,
    dry_run: bool,
    naming: Literal["auto", "full", "stem"],
) -> None:
    """Write out photos' tags."""
    from indexer.operations import exporting

    kind = kind or ("xmp" if folder else "jsonl")
    if kind != "xmp" and (folder or dry_run or naming != "auto"):
        raise click.UsageError("--copy-to, --dry-run and --naming go with --format xmp.")
    with open_library() as library:
        if kind == "xmp":
            from indexer.operations.writing_out import SidecarWriter

            exporter = exporting.Exporter(library, owner)
            writer = SidecarWriter(
                exporter, naming, suggestions=not no_suggestions, dry_run=dry_run
            )
            if folder:
                _report(writer.beside_copies(query, folder.absolute()), dry_run, "copied")
            else:
                _report(writer.beside_photos(query), dry_run)
        else:
            rows = (
                row
                for photo in exporting.export(library, owner, query)
                for row in photo.rows(suggestions=not no_suggestions, possible=kind != "csv")
            )
            if kind == "csv":
                from indexer.writing.spreadsheet import write_csv

                write_csv(rows, sys.stdout.buffer)
            else:
                sys.stdout.writelines(json.dumps(row) + "\n" for row in rows)
        # A reader that has gone, such as `head`, is noticed here, where click ends quietly.
        sys.stdout.flush()


def _report(outcomes: Iterable["Done | Failed"], dry_run: bool, *first: str) -> None:
    from indexer.operations.writing_out import Failed

    counts = Counter(dict.fromkeys([*first, "created", "updated", "unchanged", "failed"], 0))
    unseen = 0
    for each in outcomes:
        if isinstance(each, Failed):
            click.echo(one_line(f"{each.path}: {each.cause}"), err=True)
            counts["failed"] += 1
            continue
        counts[each.change] += 1
        unseen += each.unseen_by_lightroom
        if each.change != "unchanged":
            click.echo(f"{each.change}  {one_line(each.path)}")
    if unseen:
        sidecars = counted(unseen, "sidecar")
        click.echo(
            f"Lightroom will not read {sidecars}: only a camera's RAW file has one.", err=True
        )
    summary = ", ".join(f"{count:,} {change}" for change, count in counts.items())
    click.echo(f"Nothing was written. It would be: {summary}" if dry_run else summary, err=True)
    if counts["failed"]:
        sys.exit(1)
