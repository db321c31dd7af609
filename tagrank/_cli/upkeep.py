"""The commands for looking after a library."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from indexer.errors import Unavailable
from tagrank._cli.common import counted, finish_with_progress, one_line, open_library

if TYPE_CHECKING:
    from indexer.catalog.deliveries import Backlog
    from indexer.library import Library
    from indexer.operations.backups import Copied


@click.command()
@click.option("--retry", is_flag=True, help="First try the failed files again.")
@click.option("--dismiss", is_flag=True, help="Take the failed files off the list.")
def status(retry: bool, dismiss: bool) -> None:
    """Show the waiting jobs, and what failed and why."""
    from indexer.access.monitoring import Monitor
    from indexer.site.receivers import backlogs

    with open_library() as library:
        monitor = Monitor(library, None)
        if retry and monitor.retry():
            finish_with_progress(library)
        if dismiss:
            click.echo(f"{monitor.dismiss():,} dismissed", err=True)
        now, held = monitor.status(limit=None), backlogs(library)
    click.echo(f"{counted(now.photos, 'photo')} in {library.settings.library}")
    if now.queue:
        owed = ", ".join(f"{count:,} {stage}" for stage, count in now.queue.items())
        click.echo(f"{now.waiting:,} waiting for tags. Waiting jobs: {owed}")
    if now.obstacle:
        click.echo(f"Held up: {one_line(now.obstacle)}")
    for name, backlog in held.items():
        if backlog.size:
            click.echo(f"Waiting for the {name}: {_describe(backlog)}")
    click.echo(f"{now.failed:,} failed")
    for failure in now.failures:
        click.echo(one_line(f"  {failure.file}: {failure.cause}"))
    if now.damaged:
        click.echo(f"{len(now.damaged):,} damaged, and shown only in part")
    for photo in now.damaged:
        click.echo(one_line(f"  {photo.file}: {photo.cause}"))


def _describe(backlog: "Backlog") -> str:
    age = "" if backlog.seconds is None else f", the oldest for {backlog.seconds:,.0f} s"
    return one_line(f"{counted(backlog.size, 'item')}{age}. {backlog.error or ''}".strip())


@click.command()
def reindex() -> None:
    """Rebuild the search index, and the features too if the encoder changed.

    Every item is also written to the site's own index again.
    """
    from indexer.site.receivers import fill_sink

    with open_library() as library:
        library.models.choose_encoder()
        library.index.rebuild()
        finish_with_progress(library)
        fill_sink(library, again=True)
    click.echo("The search index is up to date.", err=True)


@click.command()
@click.argument("folder", type=Path)
def backup(folder: Path) -> None:
    """Copy the catalog and the uploads into a new folder. Safe while Tagrank runs."""
    from indexer.operations.backups import back_up

    with open_library() as library:
        _report("Backed up", back_up(library, folder))


@click.command()
@click.argument("folder", type=Path)
def restore(folder: Path) -> None:
    """Fill an empty library from a backup, on either database."""
    from indexer.operations import backups

    with open_library() as library:
        copied = backups.restore(library, folder)
        if library.workers.broker:
            library.workers.wake()
        else:
            finish_with_progress(library)
    _report("Restored", copied)


def _report(done: str, copied: "Copied") -> None:
    click.echo(f"{done} {counted(copied.photos, 'photo')}.", err=True)
    if missing := copied.missing_uploads:
        lacking = counted(len(missing), "uploaded file")
        raise Unavailable(f"{lacking} could not be found, such as {one_line(missing[0])}")


@click.command()
@click.option("--quick", is_flag=True, help="Check only that the services answer.")
def doctor(quick: bool) -> None:
    """Check the services, the files, and the search index against the catalog."""
    healthy = True
    with open_library() as library:
        for part, problem in _examine(library, quick):
            click.echo(f"{part:8} {one_line(problem or 'ok')}")
            healthy &= problem is None
    if not healthy:
        sys.exit(1)


def _examine(library: "Library", quick: bool) -> Iterator[tuple[str, str | None]]:
    from indexer.access.monitoring import Monitor
    from indexer.operations.health import compare_index, missing_files
    from indexer.operations.services import check_services
    from indexer.site import receivers

    services = check_services(library)
    if not (services["folder"] or services["catalog"] or services.get("storage")):
        services["folder"] = library.sight.blindness()
    yield from services.items()
    if quick:
        return
    try:
        wrong = len(compare_index(library))
        problem = f"It is wrong about {counted(wrong, 'photo')}. Run `tagrank reindex`."
        yield "index", problem if wrong else None
    except Unavailable as error:
        yield "index", str(error)
    try:
        missing = missing_files(library)
        yield "files", f"{len(missing):,} missing, such as {missing[0]}" if missing else None
    except Unavailable as error:
        yield "files", str(error)
    yield from receivers.check(library)
    now = Monitor(library, None).status(limit=0)
    yield "queue", now.obstacle
    yield "failures", f"{now.failed:,}, which `tagrank status` lists" if now.failed else None
