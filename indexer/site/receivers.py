"""Who is told of changes, according to the settings."""

from collections.abc import Iterator

from indexer.catalog import deliveries, items
from indexer.catalog.deliveries import Backlog
from indexer.errors import Refused, Unavailable
from indexer.library import Library
from indexer.settings import Settings
from indexer.site.delivering import Receiver, deliver


def names(settings: Settings) -> list[str]:
    wanted = {"sink": settings.sink_index, "webhook": settings.webhook_url}
    return [name for name, setting in wanted.items() if setting]


def backlogs(library: Library) -> dict[str, Backlog]:
    """What each of the site's servers is holding up."""
    with library.catalog.reading() as connection:
        found = {name: deliveries.backlog(connection, name) for name in names(library.settings)}
        if library.settings.sources:
            count, cause = items.paused(connection)
            found["sources"] = Backlog(count, None, cause and f"For one item, {cause}.")
    return found


def check(library: Library) -> Iterator[tuple[str, str | None]]:
    """Each of the site's servers, with what is wrong with it, if anything."""
    for name, backlog in backlogs(library).items():
        try:
            if name in names(library.settings):
                open_receiver(library, name).ping()
            yield name, backlog.error
        except (Refused, Unavailable) as error:
            yield name, str(error)


def open_receiver(library: Library, name: str) -> Receiver:
    # Each needs the extra `site`.
    if name == "sink":
        from indexer.site.sink import Sink

        return Sink(library)
    from indexer.site.webhook import Webhook

    return Webhook(library)


def fill_sink(library: Library, *, again: bool = False) -> None:
    """Write what is due to the site's index, or wait while another process does."""
    if not library.settings.sink_index:
        return
    sink = open_receiver(library, "sink")
    if again:
        with library.catalog.writing([]) as connection:
            deliveries.start_over(connection, sink.name)
    while deliver(library.catalog, sink):
        pass
