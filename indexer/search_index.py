"""Keeps a library's search engine in line with its catalog."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import TypeVar

from indexer.catalog import Connection, details, facts, jobs, photos, rankings, statements, words
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Owed, Stage, Urgency
from indexer.catalog.photos import StoredPhoto
from indexer.errors import Unavailable
from indexer.gathering import Gathering
from indexer.pipeline.waking import Workers
from indexer.search.facts import all_terms, facts_of
from indexer.search.interface import Change, Document, IndexMissing, Removal, SearchEngine
from indexer.search.stand_in import StandIn

Answer = TypeVar("Answer")

PHOTOS_AT_ONCE = 1000
_REBUILT_ON_THE_SPOT = 2000

log = logging.getLogger(__name__)


class SearchIndex:
    def __init__(
        self, catalog: Catalog, engine: SearchEngine, place: str, workers: Workers
    ) -> None:
        """`place` names where the settings put the index."""
        self._catalog, self._engine, self._place, self._workers = catalog, engine, place, workers
        self._showing = Gathering(self.update)

    def require(self) -> None:
        """An index that was left behind by a change of settings is as good as missing."""
        if not self._was_filled_here():
            raise IndexMissing

    def is_ready(self) -> bool:
        return self._was_filled_here() and self._engine.ready()

    def update(self, ids: Collection[int]) -> None:
        with self._catalog.reading() as connection:
            changes = _read_changes(connection, ids)
        self._engine.write(changes)

    def show_now(self, ids: Collection[int]) -> None:
        """Let a person see their own change at once. The jobs stay owed, in case this fails."""
        try:
            self._showing.add(list(ids)[:PHOTOS_AT_ONCE])
        except Unavailable as error:
            log.debug("The index will catch up later: %s", error)
        self._workers.wake()

    def rebuild(self) -> None:
        self._engine.rebuild(self._read_all)
        with self._catalog.writing() as connection:
            facts.put(connection, "index", self._place)

    def mend(self, question: Callable[[SearchEngine], Answer]) -> Answer:
        """Answer although the index is missing. A large library's is rebuilt by its workers."""
        with self._catalog.reading() as connection:
            large = photos.are_more_than(connection, _REBUILT_ON_THE_SPOT)
        if not (large and self._workers.exist()):
            self.rebuild()
            return question(self._engine)
        with self._catalog.writing([]) as connection:
            jobs.owe(connection, Stage.REINDEX, [Owed()], Urgency.WAITED_FOR)
        self._workers.wake()
        with suppress(IndexMissing):
            self.require()
            return question(self._engine.released())
        raise Unavailable("The search index is being rebuilt. Try again in a while.")

    def fill(self, stand_in: StandIn) -> SearchEngine:
        with self._catalog.following() as (_, mark):
            pass
        return stand_in.at(mark, self._read_all)

    def _read_all(self) -> Iterator[Change]:
        """In short transactions, since a long one would keep the database from tidying up."""
        last = 0
        while True:
            with self._catalog.reading() as connection:
                ids = photos.ids_after(connection, last, PHOTOS_AT_ONCE)
                changes = _read_changes(connection, ids)
            if not ids:
                return
            yield from changes
            last = ids[-1]

    def _was_filled_here(self) -> bool:
        with self._catalog.reading() as connection:
            return facts.get(connection, "index") == self._place


def _read_changes(connection: Connection, ids: Collection[int]) -> list[Change]:
    stored = photos.load(connection, ids)
    rows = [row for row in stored.values() if row.standing in ("listed", "missing")]
    lists = rankings.load(connection, [row.id for row in rows])
    shared = {row.id: lists[row.id] for row in rows if row.shared and row.id in lists}
    private = words.private_tags(connection, shared)
    about, said = details.load(connection, ids), statements.load(connection, ids)

    def document(row: StoredPhoto) -> Document:
        terms = all_terms(facts_of(about[row.id], row.taken, said[row.id]))
        # Nobody but its owner finds a photo that is not shared.
        seen = about[row.id].for_others()
        public = all_terms(facts_of(seen, row.taken, said[row.id])) if row.shared else terms
        return Document(
            row.id,
            row.version,
            row.owner,
            row.batch_id,
            row.shared,
            row.taken,
            lists.get(row.id, rankings.EMPTY),
            private.get(row.id, frozenset()),
            terms=public,
            private_terms=terms - public,
            rating=seen.rating or 0,
            missing=row.standing == "missing",
        )

    documents = list(map(document, rows))
    # With its own version, a removal cannot outrank a later return from the trash.
    gone = set(ids) - {row.id for row in rows}
    now = facts.latest_version(connection) if gone else 0
    return [*documents, *(Removal(id, stored[id].version if id in stored else now) for id in gone)]
