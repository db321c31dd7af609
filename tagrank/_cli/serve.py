"""The commands that keep running: `tagrank serve` and `tagrank worker`."""

import signal
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from tagrank._cli.common import open_library
from tagrank._cli.logs import set_up_logging


@click.command()
@click.argument(
    "folders",
    metavar="[FOLDER]...",
    nargs=-1,
    type=click.Path(exists=True, readable=False, path_type=Path),
)
@click.option("--host", default="127.0.0.1", show_default=True, metavar="H")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), metavar="P")
@click.option("--owner", metavar="NAME", help="Whose photos the folders hold.")
@click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Leave out files and folders that match, such as 'Exports' or '*.png'.",
)
def serve(
    folders: tuple[Path, ...], host: str, port: int, owner: str | None, exclude: tuple[str, ...]
) -> None:
    """Run the web app, and keep up with the photos in these folders."""
    from indexer.intake.watching import watching
    from indexer.pipeline.background import working
    from webui.server import listening

    if not folders and (exclude or owner is not None):
        raise click.UsageError(f"--{'exclude' if exclude else 'owner'} needs a folder to watch.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        library = stack.enter_context(open_library())
        library.models.choose_encoder()
        server = stack.enter_context(listening(library, host, port))
        if not library.workers.broker:
            stack.enter_context(working(library))
        if folders:
            stack.enter_context(watching(library, folders, owner, exclude=exclude))
        server.run()


@click.command()
@click.option(
    "--concurrency",
    default=2,
    show_default=True,
    type=click.IntRange(1),
    metavar="N",
    help="Processes, which share the cores. Each holds the models in memory.",
)
@click.option(
    "--stages",
    metavar="LIST",
    help="Do only these, between commas, such as encode. Some worker must do each of the others.",
)
def worker(concurrency: int, stages: str | None) -> None:
    """Run a Celery worker."""
    from indexer.catalog.jobs import Stage
    from indexer.pipeline.tasks import run_worker
    from indexer.settings import Settings

    names = list(Stage) if stages is None else [each.strip().lower() for each in stages.split(",")]
    if unknown := [name for name in names if name not in list(Stage)]:
        problem = f"There is no stage {unknown[0]!r}. Choose from {', '.join(Stage)}."
        raise click.BadParameter(problem, param_hint="--stages")
    chosen = [stage for stage in Stage if stage in names]
    run_worker(Settings.from_environment(), concurrency, set_up_logging, chosen)
