"""The command `tagrank evaluate`."""

import sys
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING

import click

from indexer.errors import Refused, Unavailable
from tagrank._cli.common import counted, one_line, progress_bar

if TYPE_CHECKING:
    from indexer.datasets.loading import Dataset
    from tagger.evaluation.findings import Findings

# Spelled out, so that --help imports no mathematics.
SECTIONS = "search words reliability mistakes learning ablation retagging personalization".split()
METRICS = ["ap", "p@1", "p@5"]

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("photos", type=click.Path(exists=True, path_type=Path))
@click.option("--labels", type=_FILE, help="What the photos show. Without it, tags are hidden.")
@click.option("--features", type=_FILE, help="A .npy or .npz file to use instead of the pixels.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="evaluation",
    show_default=True,
    help="The folder for the report, the JSON, and features to reuse.",
)
@click.option(
    "--only", type=click.Choice(SECTIONS), multiple=True, help="Measure just this. Repeatable."
)
@click.option(
    "--metric",
    type=click.Choice(METRICS, case_sensitive=False),
    default="ap",
    show_default=True,
    help="What the personalization section optimizes.",
)
def evaluate(
    photos: Path,
    labels: Path | None,
    features: Path | None,
    out: Path,
    only: tuple[str, ...],
    metric: str,
) -> None:
    """Measure tag quality on PHOTOS, a manifest or a folder. The library is left alone."""
    from indexer.datasets.loading import from_pixels, from_stored
    from indexer.settings import Settings
    from tagger.encoders.interface import EncoderError

    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console has τ, or every tag.
    settings = Settings.from_environment()
    if features and photos.is_dir():
        raise Refused(f"{photos}: stored features go with a manifest's rows, not with a folder.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        if features:
            dataset = from_stored(photos, labels, features, settings)
        else:
            dataset = from_pixels(photos, labels, out / "computed.npz", settings, progress_bar)
        _measure(photos, dataset, [s for s in SECTIONS if not only or s in only], metric, out)
    except EncoderError as error:
        raise Unavailable(str(error)) from error
    except OSError as error:
        if error.filename is None:
            raise
        raise Unavailable(f"{error.filename}: {error.strerror}") from error


def _measure(source: Path, dataset: "Dataset", names: list[str], metric: str, out: Path) -> None:
    from indexer.storage import replacing
    from tagger.evaluation import report, sections
    from tagger.evaluation.trials import Study

    photos = dataset.collection.photos
    subject = one_line(
        f"{source.name}: {counted(len(photos), 'photo')} of "
        f"{counted(len({photo.owner for photo in photos}), 'owner')}, "
        f"{sum(bool(photo.typed) for photo in photos):,} of them tagged. "
        f"Features: {dataset.origin}."
    )
    click.echo(subject)
    study, found = Study(dataset.collection, metric), {}
    for name in names:
        section = sections.SECTIONS[name]
        click.secho(f"\n{section.title}", bold=True)
        found[name] = section.run(study)
        _print(found[name])
    for name, content in report.render(subject, found, dataset.thumbnail).items():
        with replacing(out / name) as file:
            file.write(content)
    click.echo(f"\nThe report is {one_line(out / report.PAGE)}, beside {report.DATA}.", err=True)


def _print(findings: "Findings") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from tagger.evaluation.findings import show

    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 120
    for note in findings.notes:
        console.print(one_line(note))
    for table in (each for each in findings.tables if not each.detail):
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
        for column, cell in zip(table.columns, table.rows[0], strict=True):
            text = isinstance(cell, str)
            grid.add_column(column, justify="left" if text else "right", overflow="fold")
        for row in table.rows:
            grid.add_row(*(one_line(show(cell)) for cell in row))
        console.print(f"\n{table.title}", grid)
    for example in findings.examples:
        console.print(one_line(f"  {example.source}: {example.fault}"), soft_wrap=True)
