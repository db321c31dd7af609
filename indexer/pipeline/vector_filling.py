"""The vectors stage: makes pgvector's index, and copies older features into it step by step."""

from indexer.catalog import facts, jobs, vector_index, vectors
from indexer.catalog.database import Catalog
from indexer.catalog.jobs import Claim
from indexer.catalog.vector_index import State

_PHOTOS_AT_ONCE = 400


def run(claim: Claim, catalog: Catalog) -> None:
    with catalog.reading() as connection:
        encoder, state = facts.get(connection, "encoder")["name"], vector_index.state(connection)
        begun = state if state and state.encoder == encoder else None
        older = vectors.after(
            connection, encoder, begun.copied or 0 if begun else 0, _PHOTOS_AT_ONCE
        )
    if begun is None:
        # Once this commits, every writer sees the index, and puts new features into it.
        with catalog.writing() as connection:
            size = len(next(iter(older.values()), ()))
            made = size and vector_index.create(connection, encoder, size)
            (jobs.release if made else jobs.finish)(connection, claim)
        return

    with catalog.storing([]) as connection:
        if vector_index.state(connection) == begun and begun.copied is not None:
            vector_index.insert(connection, older, replace=False)
            copied = max(older) if len(older) == _PHOTOS_AT_ONCE else None
            vector_index.note(connection, State(encoder, copied))
        (jobs.finish if vector_index.is_full(connection, encoder) else jobs.release)(
            connection, claim
        )
