"""The index stage: tells the search engine what the catalog says."""

import logging
from collections.abc import Collection, Iterator

from indexer.catalog import Connection, facts, jobs, photos, rankings, words
from indexer.catalog.jobs import Claim, Owed, Stage, Urgency
from indexer.errors import Unavailable
from indexer.library import Library
from indexer.search.interface import Change, Document, IndexMissing, Removal, SearchEngine

PHOTOS_AT_ONCE = 1000
_REBUILT_ON_THE_SPOT = 2000

log = logging.getLogger(__name__)


def run(library: Library, claim: Claim) -> None:
    with library.catalog.reading() as connection:
        changes = read_changes(connection, claim.ids)
    try:
        require_index(library)
        library.engine.write(changes)
    except IndexMissing:
        rebuild(library)
    with library.catalog.writing() as connection:
        jobs.finish(connection, claim)


def run_rebuild(library: Library, claim: Claim) -> None:
    if not (_filled_here(library) and library.engine.ready()):
        rebuild(library)
    with library.catalog.writing() as connection:
        jobs.finish(connection, claim, even_if_stale=True)


def show_now(library: Library, ids: Collection[int]) -> None:
    """Let a person see their own change at once. The jobs stay owed, in case this fails."""
    try:
        with library.catalog.reading() as connection:
            changes = read_changes(connection, list(ids)[:PHOTOS_AT_ONCE])
        library.engine.write(changes)
    except Unavailable as error:
        log.debug("The index will catch up later: %s", error)
    library.wake()


def rebuild(library: Library) -> None:
    library.engine.rebuild(lambda: _read_all(library))
    with library.catalog.writing() as connection:
        facts.put(connection, "index", _place(library))


def mend(library: Library) -> SearchEngine:
    """Rebuild a missing index for a search. That of a large library is left to its workers."""
    with library.catalog.reading() as connection:
        large = photos.are_more_than(connection, _REBUILT_ON_THE_SPOT)
        version = facts.latest_version(connection)
    if not library.is_writable():
        return library.stand_in.at(version, lambda: _read_all(library))
    if not (large and (library.broker or library.listeners)):
        rebuild(library)
        return library.engine
    with library.catalog.writing() as connection:
        jobs.owe(connection, Stage.REINDEX, [Owed()], Urgency.WAITED_FOR)
    library.wake()
    raise Unavailable("The search index is being rebuilt. Try again in a while.")


def require_index(library: Library) -> None:
    """An index that was left behind by a change of settings is as good as missing."""
    if not _filled_here(library):
        raise IndexMissing


def read_changes(connection: Connection, ids: Collection[int]) -> list[Change]:
    rows = [row for row in photos.load(connection, ids).values() if row.standing == "listed"]
    lists = rankings.load(connection, [row.id for row in rows])
    shared = {row.id: lists[row.id] for row in rows if row.shared and row.id in lists}
    private = words.private_tags(connection, shared)
    documents = [
        Document(
            row.id,
            row.version,
            row.owner,
            row.batch_id,
            row.shared,
            row.taken,
            lists.get(row.id, rankings.EMPTY),
            private.get(row.id, frozenset()),
        )
        for row in rows
    ]
    now = facts.latest_version(connection)
    return [*documents, *(Removal(id, now) for id in set(ids) - {row.id for row in rows})]


def _read_all(library: Library) -> Iterator[Change]:
    """In short transactions, since a long one would keep the database from tidying up."""
    last = 0
    while True:
        with library.catalog.reading() as connection:
            ids = photos.ids_after(connection, last, PHOTOS_AT_ONCE)
            changes = read_changes(connection, ids)
        if not ids:
            return
        yield from changes
        last = ids[-1]


def _filled_here(library: Library) -> bool:
    with library.catalog.reading() as connection:
        return facts.get(connection, "index") == _place(library)


def _place(library: Library) -> str:
    return f"{'server' if library.settings.search_url else 'embedded'}:{library.index_name}"
