"""Gives each stage the parts of the library that it needs."""

from collections.abc import Callable
from typing import NamedTuple

from indexer import search_index
from indexer.catalog import failures, jobs
from indexer.catalog.jobs import Claim, Stage
from indexer.errors import Unavailable
from indexer.library import Library
from indexer.pipeline import (
    editing,
    encoding,
    indexing,
    learning,
    ranking,
    rereading,
    teaching,
    training,
    vector_filling,
)
from tagger.encoders.interface import Encoder
from tagger.pipeline import Tagger


class Plan(NamedTuple):
    at_once: int  # how many photos or subjects one claim takes
    run: Callable[[Claim, Library], None]


def _with_model(
    run: Callable[[Claim, Library, Encoder, Tagger], None],
) -> Callable[[Claim, Library], None]:
    def run_or_wait(claim: Claim, library: Library) -> None:
        encoder, tagger = library.models.encoder(), library.models.tagger()
        if tagger:
            run(claim, library, encoder, tagger)
            return
        # The model was lost or discarded since the claim, and a new one is owed.
        with library.catalog.bookkeeping() as connection:
            jobs.release(connection, claim)

    return run_or_wait


PLANS = {
    Stage.ENCODE: Plan(
        encoding.PHOTOS_AT_ONCE,
        lambda claim, of: encoding.run(
            _in_sight(of, claim), of.catalog, of.models, of.files, of.originals
        ),
    ),
    Stage.TRAIN: Plan(1, lambda claim, of: training.run(claim, of.catalog, of.models)),
    Stage.LEARN: Plan(
        learning.TAGS_AT_ONCE,
        _with_model(
            lambda claim, of, encoder, tagger: learning.run(claim, of.catalog, encoder.name, tagger)
        ),
    ),
    Stage.VECTORS: Plan(1, lambda claim, of: vector_filling.run(claim, of.catalog)),
    Stage.RANK: Plan(
        ranking.PHOTOS_AT_ONCE,
        _with_model(
            lambda claim, of, encoder, tagger: ranking.run(claim, of.catalog, encoder, tagger)
        ),
    ),
    Stage.TEACH: Plan(
        teaching.LESSONS_AT_ONCE,
        _with_model(
            lambda claim, of, encoder, tagger: teaching.run(
                claim, of.catalog, encoder.name, tagger, of.engine, of.neighbours
            )
        ),
    ),
    Stage.INDEX: Plan(
        search_index.PHOTOS_AT_ONCE, lambda claim, of: indexing.run(claim, of.catalog, of.index)
    ),
    Stage.REINDEX: Plan(1, lambda claim, of: indexing.run_rebuild(claim, of.catalog, of.index)),
    Stage.EDIT: Plan(1, lambda claim, of: editing.run(claim, of.catalog, of.files, of.index)),
    Stage.READ: Plan(
        rereading.PHOTOS_AT_ONCE,
        lambda claim, of: rereading.run(claim, of.catalog, of.files, of.settings.batch_hours),
    ),
}


def _in_sight(library: Library, claim: Claim) -> Claim:
    """The claim without the photos that only another worker can read."""
    hidden = library.sight.out_of_sight(claim.ids)
    if reasons := {str(id): failures.printable(reason) for id, reason in hidden.items()}:
        with library.catalog.bookkeeping() as connection:
            claim = jobs.put_back(connection, claim, reasons)
        if not claim.revisions:
            raise Unavailable(min(reasons.values()))
    return claim
